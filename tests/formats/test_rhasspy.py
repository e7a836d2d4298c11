import pytest

from deixis import formats
from deixis.core.errors import DataError
from deixis.core.number_range import NumberRange
from tests.support.sampled_templates import read_entities_by_slot, sample_parses


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("\\[the] fan (on | off | to max)", {f"{a}fan {b}": {} for a in ("", "the ") for b in ("on", "off", "to max")}),
        ('play ("Blue Moon"){film}', {"play Blue Moon": {"film": "Blue Moon"}}),
        ("go | come here", {"go": {}, "come here": {}}),
        ("fan (on | off) {state}", {"fan on": {"state": "on"}, "fan off": {"state": "off"}}),
        ("use the desk lamp{name}", {"use the desk lamp": {"name": "lamp"}}),
        ("use (desk lamp){name:lamp 1}", {"use desk lamp": {"name": "lamp 1"}}),
        ("use ((desk lamp):(lamp 1)){name}", {"use desk lamp": {"name": "lamp 1"}}),
        ("go home:dock{to}", {"go home": {"to": "dock"}}),
        ("use (the: big:large fan :one){name}", {"use the big fan": {"name": "large fan one"}}),
        ("lights out (:){domain:light}", {"lights out": {"domain": "light"}}),
        ("go [fast]{speed}", {"go": {}, "go fast": {"speed": "fast"}}),
        ("set (low:0 | mid:0.5){level!float}", {"set low": {"level": 0.0}, "set mid": {"level": 0.5}}),
        ("set ([a:] dozen:12){count!int}", {"set dozen": {"count": 12}, "set a dozen": {"count": 12}}),
        ("set (on:1 | off:false){is_on!bool}", {"set on": {"is_on": True}, "set off": {"is_on": False}}),
        ("set (two:2!int){count}", {"set two": {"count": 2}}),
        ("unit = (Km | mi)\nin <unit>{unit!lower!upper}", {"in Km": {"unit": "KM"}, "in mi": {"unit": "MI"}}),
        ("scene 2{scene}", {"scene 2": {"scene": 2}, "scene two": {"scene": 2}}),
        ("agent 007{code}", {"agent 007": {"code": "007"}}),
        ("side = (left |\n    right)\n; note\ngo <side>  # note", {"go left": {}, "go right": {}}),
        ("go <side>\n[DEFAULT]\nside = left", {"go left": {}}),
    ],
)
def test_sentence_syntax(write_file, lines, expected):
    parses = sample_parses(write_file("sentences.ini", f"[Run]\n{lines}\n"), 200)
    assert parses == {text: ("Run", slots) for text, slots in expected.items()}


def test_number_ranges(write_file):
    write_file("profile.json", '{"language": "de"}')
    path = write_file("sentences.ini", "[Set]\nauf (-10..10,5){a} und ($rhasspy/number,1,3){b!int}")
    entities = read_entities_by_slot(path)
    assert entities["a"].range == NumberRange(-10, 10, 5, language="de")
    assert entities["b"].range == NumberRange(1, 3, language="de")


@pytest.mark.parametrize("path", ["en", "en/sentences.ini"])
def test_profile_shares_rules_and_slot_files(write_file, caplog, path):
    write_file("en/sentences.ini", "[Clean]\nroom = ($home/rooms){room}\nclean <room>\n[Clean]\n<Air.verb> nothing")
    write_file("en/intents/air.ini", "[Air]\nverb = air\n<verb> <Clean.room>")
    write_file("en/slots/home/rooms", "hall\r\n\r\n[the:] (study | den):office\r\n")
    write_file("en/profile.json", "{}")
    rooms = {"hall": "hall", **dict.fromkeys(["study", "den", "the study", "the den"], "office")}
    assert sample_parses(path) == {
        **{f"clean {text}": ("Clean", {"room": value}) for text, value in rooms.items()},
        **{f"air {text}": ("Air", {"room": value}) for text, value in rooms.items()},
        "air nothing": ("Clean", {}),
    }
    assert len(formats.read(path).templates) == 3
    assert formats.is_input_file("en/slots/home/rooms", [path])
    assert not caplog.messages


def test_file_in_intents_uses_the_rest_of_its_profile(write_file):
    write_file("sentences.ini", "[Other]\nverb = open\nhello")
    write_file("slots/doors", "(gate){door:front}")
    assert sample_parses(write_file("intents/doors.ini", "[Open]\n<Other.verb> $doors"), 5) == {
        "open gate": ("Open", {"door": "front"})
    }


def test_calendar_slots_are_built_in_for_english_only(write_file):
    content = "[Plan]\n($rhasspy/days){day} ($rhasspy/months){month}"
    entities = read_entities_by_slot(write_file("profiles/en/sentences.ini", content))
    assert (len(entities["day"].values), len(entities["month"].values)) == (7, 12)
    with pytest.raises(DataError, match=r"list its 'fr' values in .*slots.rhasspy"):
        formats.read(write_file("profiles/fr/sentences.ini", content))


def test_slot_program_is_not_run_and_its_slot_is_filled_by_the_caller(write_file, caplog):
    write_file("slot_programs/songs", "#!/bin/sh\necho anthem")
    entity = read_entities_by_slot(write_file("sentences.ini", "[Play]\nplay ($songs,new){song}"))["song"]
    assert (entity.closed, entity.values) == (True, [])
    assert caplog.messages[0].endswith("pass their values in `entities`: '$songs'")


@pytest.mark.parametrize(
    ("lines", "warning"),
    [
        ("go (up){side!my/converter}", "sentences.ini:2: the converter !my/converter and any after it are not applied"),
        ("a = up\na = down\ngo <a>", "sentences.ini:3: the rule <Run.a> is defined again"),
        ("go\n[Idle]", "these intents have no sentences, and are not trained: 'Idle'"),
    ],
)
def test_unsupported_declaration_is_named(write_file, caplog, lines, warning):
    formats.read(write_file("sentences.ini", f"[Run]\n{lines}"))
    [message] = caplog.messages
    assert warning in message


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("[the] fan on", "must start with \\["),
        ("fan (on | off", "unmatched '('"),
        ("fan on{state", "unmatched '{'"),
        ("{state} fan", "must follow a word"),
        ("fan (on){a}{b}", "already have a tag"),
        ("fan (high){speed!int}", "!int cannot convert 'high'"),
        ("fan (nan){speed!float}", "!float cannot convert 'nan'"),
        ("fan <speed>", "Run.speed"),
        ("fan (1..5,0){speed}", "a step of at least 1"),
        ("fan $../../outside", "must be a relative path inside slots/"),
        ("fan <a>\na = x <b>\nb = <a>", "cycle"),
        ("a = <a>!lower\nfan <a>", "refers to itself"),
        pytest.param("fan " + "(" * 5000, "maximum depth", id="deep"),
    ],
)
def test_invalid_sentence_is_located(get_read_error, lines, cause):
    message = get_read_error("sentences.ini", f"[Run]\n{lines}")
    assert message.startswith("sentences.ini:2: ")
    assert cause in message


def test_error_in_a_slot_file_is_located(write_file, get_read_error):
    write_file("slots/rooms", "hall\n(den")
    assert get_read_error("sentences.ini", "[Run]\nclean $rooms").endswith("rooms:2: unmatched '('")


def test_settings_of_another_program_are_skipped(write_file):
    write_file("data/tox.ini", "[tox]\nenvlist =\n    py314 lint\nskip-install\nname: my project")
    write_file("data/lights.ini", "[LightsOn]\nlights on")
    assert sample_parses("data", 5) == {"lights on": ("LightsOn", {})}
