"""The CSV and TSV reader."""

import pytest

EXPECTED_ROWS = [("dim the hall, please", "dim", [("room", "hall")]), ('say "hi"', "say", []), ("who won", None, [])]
STANDARD_CSV = 'text,intent\n"dim the [hall](room), please",dim\n"say ""hi""",say\nwho won,oos\n'


@pytest.mark.parametrize(
    "content",
    [
        STANDARD_CSV,
        "\ufeff" + STANDARD_CSV.replace("\n", "\r\n"),
        "Lighting phrases, spring\n,\n" + STANDARD_CSV.replace("say\n", "say\n\n,\ntext,intent\n") + ",\n",
        'Intent ; Notes; UTTERANCE\ndim;;dim the [hall](room), please\n say ;x; "say ""hi"""\nOOS;;who won',
        'text\tintent\n"dim the [hall](room), please"\tdim\t\n"say ""hi"""\tsay\nwho won\toos\n',
        'text|label\ndim the [hall](room), please|dim\nsay "hi"|say\nwho won|oos\n',
        STANDARD_CSV.replace("\n", "\r\n").encode("utf-16"),
        ("\ufeff" + STANDARD_CSV).encode("utf-16-be"),
        STANDARD_CSV.replace("who won,oos", "\ufeffIntent,Utterance\noos,who won\nText,Intent"),
        STANDARD_CSV.replace("text,intent", "Pattern,Tag"),
    ],
    ids=[
        "standard",
        "bom and crlf",
        "title and blank rows",
        "semicolons",
        "quoted tabs",
        "pipes",
        "utf-16",
        "big-endian",
        "concatenated",
        "other headers",
    ],
)
def test_read_gives_same_rows_for_every_csv_dialect(read_rows, content):
    assert read_rows("sheet.csv", content) == EXPECTED_ROWS


def test_read_top_without_header_or_quoting(read_rows):
    content = '"Blue" at 5pm\t" Blue " at 5 pm\t[IN:PLAY " [SL:SONG Blue ] " [SL:TIME at 5 pm ] ]\n'
    assert read_rows("top.tsv", content) == [('"Blue" at 5pm', "PLAY", [("SONG", "Blue"), ("TIME", "at 5pm")])]


def test_read_topv2_preserves_quotes_around_utterance(read_rows):
    content = 'domain\tutterance\tsemantic_parse\nmusic\t"Skip it"\t[IN:SKIP " Skip it " ]\n'
    assert read_rows("music.tsv", content) == [('"Skip it"', "SKIP", [])]


@pytest.mark.parametrize(
    ("tags", "expected_slot_texts"),
    [
        ("O B-item I-item B-item", ["red leeks", "rice"]),
        ("O B-item E-item S-item", ["red leeks", "rice"]),
        ("o U-item B-item L-item", ["red", "leeks rice"]),
        ("O I-item O I-item", ["red", "rice"]),
        ("O item item O", ["red leeks"]),
        ("O B_item I_item B_item", ["red leeks", "rice"]),
        ("O item-B item-I item-B", ["red leeks", "rice"]),
        ("", []),
    ],
)
def test_tag_column_supports_every_tagging_scheme(read_rows, tags, expected_slot_texts):
    rows = read_rows("tags.tsv", f"utterance\tslot-labels\tintent\nadd red leeks rice\t{tags}\tadd\n")
    assert rows == [("add red leeks rice", "add", [("item", text) for text in expected_slot_texts])]


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ('text,intent\n"two\nlines",a\nhi, you,greet\n', "t.csv:4: expected 2 cells in the row; got 3"),
        ("text,intent,notes\nhi, you,greet,\n", "t.csv:2: expected 3 cells in the row; got 4"),
        ("text,intent\n\nhi\n", "t.csv:3: 'hi' has no intent"),
        ("text,intent\n,greet\n", "t.csv:2: the text is empty"),
        ('text,intent\nhi,a\n"hi,a\nho,b\n', "t.csv:3: check the quotation marks"),
        ("text,intent,tags\nhi you,a,O\n", "t.csv:2: expected one tag per word; got 2 words and 1 tags"),
        ("text,intent\n[hi](x),oos\n", "t.csv:2: an out-of-scope example cannot have slots"),
        ("text,intent\nhi,\x1b[1ma\n", "t.csv:2: the intent name '\\x1b[1ma' contains a control character"),
        ("utterance,intent,text\nhi,a,Hello!\n", "t.csv:2: the columns 'utterance' and 'text' differ"),
        ("text,label,category\nhi,a,b\n", "t.csv:2: the columns 'label' and 'category' differ"),
        ("text,intent,notes\nlights off, please,off\n", "t.csv:2: 'please' is in the column 'intent'"),
        ("intent,text,notes\noff,lights off, please\n", "t.csv:2: 'please' is in the column 'notes'"),
        ("text,intent,notes\npay 5,pay,\npay 1,000,pay\n", "t.csv:3: the intent '000' occurs only here"),
        ('text\tintent\n"play jazz\ta\nhi\tb\nthe 12"\ta\n', "t.csv:2: a quotation mark joins 3 lines"),
        ('intent,text\na,"play jazz\na,the 12"\n', "t.csv:2: a quotation mark joins 2 lines"),
        ("text,intent,slots\nplay jazz,play,genre: jazz\n", "t.csv:2: the column 'slots' must have one tag per word"),
        ("text,intent,slots\nhi,a,O\nho,a,none\n", "t.csv:3: a tag must be O"),
        ("text,intent,slots\nhi,a,O\nOslo,a,city=Oslo\n", "t.csv:3: a tag must be O"),
        ("wake me\tIN:A wake me ]\nplay\t[IN:B play ]\n", "t.csv:1: a tree must start with [IN:"),
        ("hi,a\ntext,intent\nho,a\n", "t.csv:1: an example of 'a' precedes the header row"),
        ("text,intent\nhi,a".encode("utf-16")[:-1], "t.csv:2: invalid UTF-16"),
        ("hi,greet\n", "t.csv: found no header row"),
        ("text,intent\nhi,a\ncafé,b\n".encode("cp1252"), "t.csv:3: invalid UTF-8"),
    ],
)
def test_row_error_reports_line_number(get_read_error, content, expected_message):
    assert get_read_error("t.csv", content).startswith(expected_message)


@pytest.mark.parametrize(
    "content",
    [
        "text, intent, notes\nhi, a, x\nho, b,\n",
        "text,intent,notes\nhi, a, x\nho, b\n",
        "text,intent,predicted\nhi,a,b\nho,b,b\n",
        "text,utterance,intent\nhi,hi,a\nho,,b\n",
        'text,intent,notes\nhi,a,"one, two\nthree, four"\nho,b,\n',
    ],
)
def test_unambiguous_table_passes_row_checks(read_rows, content):
    assert read_rows("t.csv", content) == [("hi", "a", []), ("ho", "b", [])]


def test_read_warns_about_line_before_first_tree(read_rows, caplog):
    assert read_rows("t.tsv", "wake me\nplay\t[IN:B play ]\n") == [("play", "B", [])]
    assert caplog.messages == ["t.tsv:1: 'wake me' has no tree, and is skipped as a title"]


def test_read_warns_about_ignored_slot_column(read_rows, caplog):
    read_rows("t.csv", "text,intent,Entities\nto Oslo,go,city=Oslo\n")
    assert "the column 'Entities' is ignored" in caplog.text


def test_read_preserves_similar_labels_and_warns(read_rows, caplog):
    rows = read_rows("t.csv", "text,intent\nhi,say_hi\nyo,Say hi\n")
    assert [intent for _, intent, _ in rows] == ["say_hi", "Say hi"]
    assert "t.csv:3: the intent 'Say hi' is treated as distinct from 'say_hi' (t.csv:2)" in caplog.text
