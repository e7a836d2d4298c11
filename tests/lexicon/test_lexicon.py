"""Entity matching, value lookup and the lexicon cache."""

import pickle
import random
import subprocess
import sys
import unicodedata
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from deixis.core.dataset import Entity
from deixis.core.errors import DataError, OptionError
from deixis.core.tokenization import split_words
from deixis.lexicon import Lexicon, LexiconCache, Match
from deixis.lexicon.fuzzy_matching import FuzzyIndex


def find_matched_texts(lexicon, text):
    """Return (matched text, slot name) for each match in `text`."""
    word_spans = split_words(text)
    matches = []
    for match in lexicon.find_matches(text, word_spans):
        (start, _), (_, end) = word_spans[match.start], word_spans[match.end - 1]
        matches.append((text[start:end], match.slot))
    return matches


def test_find_matches_returns_word_indices():
    text = "🎷 play Miles Davis"
    assert Lexicon.of({"artist": ["Miles Davis"]}).find_matches(text, split_words(text)) == [Match(2, 4, "artist")]


@pytest.mark.parametrize(
    ("value", "transcript"),
    [
        ("Oyelaran", "OYELARAN"),
        ("Björk", "bjork"),
        ("Bjork", unicodedata.normalize("NFD", "Björk")),
        ("Đoković", "dokovic"),
        ("İzmir", "izmir"),
        ("Hauptstraße", "hauptstrasse"),
        ("Hue灯", "ｈｕｅ灯"),
        ("卧室", "卧 室"),
        ("Oyelaran", "oyelaren"),
        ("Oyelaran", "oyelran"),
        ("Oyelaran", "oyealran"),
        ("Oyelaran", "oyellaran"),
        ("Catherine", "katherine"),
        ("John Smith", "jon smith"),
        ("Gabriella Montgomery", "gabriela montgomary"),
        ("Oyelaran", "oye laran"),
        ("Mary Ann Lee", "maryann lee"),
        ("Lee Maryann", "lee mary ann"),
        ("wifi", "wi-fi"),
        ("BBC", "b b c"),
        ("U2", "u 2"),
        ("F-16", "f16"),
        ("9 St. Ann's Rd.", "9 st anns rd"),
        ("9 St. Ann's Rd.", "9 St. Ann’s Rd."),
        ("(Don't Fear) The Reaper", "(don't fear) the reaper"),
        ("-18.5", "-18.5"),
        ("C++", "c++"),
    ],
)
def test_lexicon_matches_transcription_variants(value, transcript):
    lexicon = Lexicon.of({"name": [value]})
    assert find_matched_texts(lexicon, f"ask for, {transcript}, please") == [(transcript, "name")]
    assert lexicon.lookup_value("name", transcript) == value


@pytest.mark.parametrize(
    ("value", "transcript"),
    [
        ("Carl", "call"),
        ("Timur", "timer"),
        ("Heather", "weather"),
        ("Ana", "banana"),
        ("Australia", "austria"),
        ("north bedroom", "south bedroom"),
        ("bedroom a", "bedroom b"),
        ("Henry VII", "henry viii"),
        ("channel eight", "channel eighty"),
        ("bedroom 12", "bedroom 13"),
        ("bedroom12", "bedroom13"),
        ("bedroom 2", "bedroom"),
        ("channel 25", "channel 2 5"),
        ("channel 25", "channel 2.5"),
        ("-18", "18"),
        ("C#", "c"),
        ("卧室", "浴室"),
        ("かき", "かぎ"),
        ("काम", "कम"),
    ],
)
def test_lexicon_rejects_different_words_and_numbers(value, transcript):
    lexicon = Lexicon.of({"name": [value]})
    assert find_matched_texts(lexicon, f"ask for {transcript} please") == []
    assert lexicon.lookup_value("name", transcript) is None


def test_find_matches_does_not_concatenate_short_words():
    assert find_matched_texts(Lexicon.of({"name": ["Aman", "Tome"]}), "send a man to me") == []


def test_lookup_value_matches_split_and_misspelled_text():
    assert Lexicon.of({"name": ["Oyelaran"]}).lookup_value("name", "oye la ren") == "Oyelaran"


def test_large_lexicon_supports_fuzzy_matching():
    rng = random.Random(0)
    names = ["".join(rng.choices("bdfgkpuvz", k=9)) for _ in range(6000)]
    lexicon = Lexicon.of({"name": [*names, "Oyelaran", "John Smith"]})
    assert find_matched_texts(lexicon, "text oyelaren and jon smith") == [("oyelaren", "name")]
    assert lexicon.lookup_value("name", "jon smith") == "John Smith"


def test_find_matches_does_not_correct_word_with_many_neighbors():
    lexicon = Lexicon.of({"name": [f"{letter}on Smith" for letter in "BCDFGHJKL"]})
    assert find_matched_texts(lexicon, "text ron smith") == []


def test_lookup_value_rejects_extra_single_letter_word():
    assert Lexicon.of({"room": ["bedroom"]}).lookup_value("room", "bedroom b") is None


def test_find_matches_keeps_longest_match_per_slot():
    lexicon = Lexicon.of({"city": ["York", "New York", "New York City"], "state": ["New York"]})
    assert find_matched_texts(lexicon, "new york city or york") == [
        ("new york", "state"),
        ("new york city", "city"),
        ("york", "city"),
    ]


def test_find_matches_does_not_merge_adjacent_values():
    lexicon = Lexicon.of({"item": ["leeks", "tofu", "rice"]})
    assert [text for text, _ in find_matched_texts(lexicon, "add leeks tofu, rice.")] == ["leeks", "tofu", "rice"]


def test_find_matches_supports_text_without_spaces():
    assert find_matched_texts(Lexicon.of({"room": ["卧室"]}), "把卧室的Hue灯关掉") == [("卧室", "room")]


def test_lookup_value_resolves_synonyms_only_for_their_slot():
    lexicon = Lexicon.of({"room": {"living room": ["lounge", "front room"]}})
    assert find_matched_texts(lexicon, "heat the lounge") == [("lounge", "room")]
    assert {lexicon.lookup_value("room", text) for text in ["Lounge", "front rom", "living room"]} == {"living room"}
    assert lexicon.lookup_value("city", "lounge") is None


def test_unnamed_synonyms_resolve_for_every_slot_but_produce_no_matches():
    lexicon = Lexicon([Entity(None, synonyms={"large": ["big"]}), Entity("size", values=["big", "small"])])
    assert lexicon.lookup_value("size", "big") == lexicon.lookup_value("cup", "Big") == "large"
    assert find_matched_texts(lexicon, "a large one") == []
    assert lexicon.slot_names == {"size"}


def test_lookup_value_prefers_slot_synonym_to_unnamed_synonym():
    lexicon = Lexicon([Entity(None, synonyms={"large": ["big"]}), Entity("bed", synonyms={"king": ["big"]})])
    assert lexicon.lookup_value("bed", "big") == "king"


def test_lookup_value_returns_none_for_ties():
    lexicon = Lexicon.of({"name": ["Kristen", "Kristin", "José", "Jose", "Jo Ann", "Joann"]})
    assert lexicon.lookup_value("name", "kriston") is None
    assert lexicon.lookup_value("name", "kristin") == "Kristin"
    assert [lexicon.lookup_value("name", text) for text in ["josé", "jose", "josè"]] == ["José", "Jose", None]
    assert [lexicon.lookup_value("name", text) for text in ["jo ann", "joann", "jo-ann"]] == ["Jo Ann", "Joann", None]
    assert Lexicon.of({"name": {"Sam Ito": ["Sam"], "Sam Roy": ["Sam"]}}).lookup_value("name", "Sam") is None


def test_lexicon_addition_merges_with_right_operand_precedence():
    model_lexicon = Lexicon.of({"name": {"Kristen": ["boss"]}})
    union = model_lexicon + Lexicon.of({"name": {"Kristin": ["boss"]}, "room": ["attic"]})
    assert find_matched_texts(union, "kristen is in the attic") == [("kristen", "name"), ("attic", "room")]
    assert [union.lookup_value("name", text) for text in ["boss", "kristen", "kriston"]] == ["Kristin", "Kristen", None]
    assert (union.slot_names, model_lexicon.slot_names) == ({"name", "room"}, {"name"})


@pytest.mark.parametrize(
    ("expression", "text", "expected"),
    [
        (r"\d{5}", "from 123456 to 90210", ["90210"]),
        (r"[A-Z]{2}\d+", "🎷 flight ba249", ["ba249"]),
        (r"-?\d+(\.\d+)?", "freezer to -18.5.", ["-18.5"]),
        (r"cat|catalog", "the catalog", ["catalog"]),
        (r"café \d", unicodedata.normalize("NFD", "à café 2 ou cafe 3"), ["cafe\u0301 2", "cafe 3"]),
        (r"café \d", "at cafe 3", ["cafe 3"]),
        (r"[ß-ä]+", "là à", ["à"]),
        (r"\d+号", "去12号楼", ["12号"]),
        (r"(?x) \d+  # digits", "room 12", ["12"]),
        (r"x*", "no match", []),
    ],
)
def test_regex_matches_whole_words(expression, text, expected):
    assert [text for text, _ in find_matched_texts(Lexicon([Entity("code", regexes=[expression])]), text)] == expected


def test_regex_timeout_skips_only_that_regex():
    lexicon = Lexicon([Entity("code", values=["stop"], regexes=[r"(a|aa)+\1b"])])
    assert find_matched_texts(lexicon, "a" * 200 + "cb stop") == [("stop", "code")]


def test_invalid_regex_error_names_regex_and_slot():
    with pytest.raises(DataError, match=r"'\(\\\\d' of slot 'code'"):
        Lexicon([Entity("code", regexes=[r"(\d"])])


@pytest.mark.parametrize(
    "expression",
    [
        "((a{200}){200}){200}",
        "a{4000000000}",
        "(?:(?:[)]{300,}){300,400}?)",
        r"(\){300})(?#(){300}",
        "(?x) (a {3 00} # )\n ) {300}",
        "(" * 30 + "a" + ")+" * 30,
        "(" * 2000 + "a" + ")" * 2000,
        "(?a)(?u)a",
    ],
    ids=range(8),
)
def test_regex_that_cannot_be_compiled_is_data_error(expression):
    with pytest.raises(DataError, match="of slot 'code'"):
        Lexicon([Entity("code", regexes=[expression])])


@pytest.mark.parametrize("expression", [r"(\d{4}-){3}\d{4}|(\p{L}{2}:){5}", r"([\d-]{1,5000}){1,5000}", r"(\d+-)+\d+"])
def test_regex_with_small_minimum_counts_is_accepted(expression):
    lexicon = Lexicon([Entity("code", regexes=[expression])])
    assert [text for text, _ in find_matched_texts(lexicon, "pay 1111-2222-3333-4444")] == ["1111-2222-3333-4444"]


def test_lexicon_is_falsy_without_phrases_or_regexes():
    assert not Lexicon([Entity("when", type="datetime"), Entity("name", values=["", " ", "?"])])
    assert Lexicon([Entity("code", regexes=["x"])])
    assert Lexicon([Entity(None, synonyms={"large": ["big"]})])


@pytest.mark.parametrize("build_lexicon", [Lexicon.of, LexiconCache().get])
@pytest.mark.parametrize(
    "values",
    [
        "Ana",
        ["Ana"],
        {"name": "Ana"},
        {"name": None},
        {"name": [1]},
        {1: ["Ana"]},
        {"name": {"Ana": "Annie"}},
        {"name": {1: []}},
    ],
)
def test_entities_with_invalid_structure_raise_option_error(build_lexicon, values):
    with pytest.raises(OptionError, match="entities"):
        build_lexicon(values)


@given(st.text(max_size=20), st.text(max_size=20))
def test_any_value_resolves_to_itself_and_matches_are_in_range(value, context):
    lexicon = Lexicon([Entity("name", values=[value]), Entity("code", regexes=[r"\w+"])])
    assert lexicon.lookup_value("name", value) == (value if Lexicon.of({"name": [value]}) else None)
    text = context + value + context
    word_spans = split_words(text)
    assert all(0 <= match.start < match.end <= len(word_spans) for match in lexicon.find_matches(text, word_spans))


def test_fuzzy_index_matches_brute_force_search():
    rng = random.Random(0)
    words = ["".join(rng.choices("abc", k=rng.randint(3, 8))) for _ in range(900)]
    vocabulary = set(words[:600])
    index = FuzzyIndex(vocabulary)
    for word in words[500:]:
        assert set(index.find_neighbors(word)) == {other for other in vocabulary if OSA.distance(word, other) == 1}


@pytest.mark.parametrize(
    "container_factory", [list, tuple, set, iter, np.array, lambda names: dict.fromkeys(names, ())]
)
def test_cache_reuses_lexicon_for_equal_arguments(container_factory):
    cache = LexiconCache()
    lexicon = cache.get({"name": container_factory(["Ana", "Bo"])})
    assert cache.get({"name": container_factory(["Ana", "Bo"])}) is lexicon
    assert cache.get(lexicon) is lexicon
    assert lexicon.lookup_value("name", "bo") == "Bo"


@pytest.mark.parametrize("length", [3, 2000])
def test_cache_detects_in_place_mutation(length):
    cache, values = LexiconCache(), {"name": [f"guest {number}" for number in range(length)], "room": {"attic": []}}
    assert find_matched_texts(cache.get(values), "guest 1, Ana, loft") == [("guest 1", "name")]
    values["name"][1] = "Ana"
    values["room"]["attic"].append("loft")
    assert find_matched_texts(cache.get(values), "guest 1, Ana, loft") == [("Ana", "name"), ("loft", "room")]


def test_cache_keeps_long_list_when_other_slots_change():
    cache, names = LexiconCache(), [f"guest {number}" for number in range(2000)]
    lexicon = cache.get({"name": names})
    for number in range(20):
        cache.get({"name": names, "room": [f"room {number}"]})
    assert cache.get({"name": names}) is lexicon


def test_cache_evicts_old_versions_of_long_list():
    cache, names = LexiconCache(), [f"guest {number}" for number in range(1000)]
    first_reference = weakref.ref(cache.get({"name": names}))
    for name in ["Ana", "Bo"]:
        assert first_reference() is not None
        names.append(name)
        cache.get({"name": names})
    assert first_reference() is None


def test_cache_is_thread_safe():
    cache = LexiconCache()

    def resolve_name(number):
        return cache.get({"name": [f"Oyelaran {number % 12}"]}).lookup_value("name", f"oyelaren {number % 12}")

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(resolve_name, range(300))) == [f"Oyelaran {number % 12}" for number in range(300)]


def test_lexicon_and_cache_are_picklable():
    lexicon = pickle.loads(pickle.dumps(Lexicon([Entity("name", values=["Oyelaran"], regexes=[r"\d+"])])))
    assert find_matched_texts(lexicon, "oyelaren or 12") == [("oyelaren", "name"), ("12", "name")]
    assert pickle.loads(pickle.dumps(LexiconCache())).get({"name": ["Ana"]})


def test_lexicon_imports_rapidfuzz_lazily():
    code = "import sys, deixis.lexicon as m; m.Lexicon.of({'a': ['attic']}); sys.exit('rapidfuzz' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_lookup_table_gives_hint_and_prevents_spelling_correction():
    lexicon = Lexicon([Entity("city", lookup=["Hamburg"])]) + Lexicon.of({"city": ["Homburg"]})
    assert Lexicon([Entity("city", lookup=["Hamburg"])]).find_matches("to hamburg", [(0, 2), (3, 10)]) == [
        (1, 2, "city")
    ]
    assert [lexicon.lookup_value("city", text) for text in ("hamburg", "homburgh")] == [None, "Homburg"]


def test_any_slot_synonym_prefers_its_own_slot():
    lexicon = Lexicon(
        [
            Entity("size", synonyms={"medium": ["m"]}, any_slot=True),
            Entity("unit", synonyms={"metre": ["m"]}, any_slot=True),
        ]
    )
    assert [lexicon.lookup_value(name, "m") for name in ("size", "unit", "other")] == ["medium", "metre", None]
