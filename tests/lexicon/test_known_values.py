"""Which texts resolve to a known value. The cases are model-labelled."""

import pytest

from deixis.core.dataset import Entity
from deixis.core.tokenization import split_words
from deixis.lexicon import Lexicon, Match, pronunciation


def lookup_value(values, text, slot_name="recipient"):
    return Lexicon.of({slot_name: values}).lookup_value(slot_name, text)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("Daniel", "Daniela"),
        ("Daniel", "danielle"),
        ("Daniela", "daniel"),
        ("Robert", "Roberta"),
        ("Martin", "Martina"),
        ("Andrew", "andrea"),
        ("Julian", "juliana"),
        ("Christina", "christine"),
        ("Francesco", "francesca"),
        ("Alexander", "alexandra"),
        ("Stanislav", "stanislava"),
        ("Vsevolod", "vsevoloda"),
        ("Ramesh", "rajesh"),
        ("Ramesh Kumar", "rajesh kumar"),
        ("Jianing", "jiaming"),
        ("Oluwasegun", "oluwaseun"),
        ("Sundeep", "sandeep"),
        ("Shreya", "shreyas"),
        ("Henrik", "henrike"),
        ("Hiroki", "hiroko"),
        ("Александр", "александра"),
        ("Mary", "mark"),
        ("Allen", "ellen"),
        ("Aaron", "erin"),
        ("Daniel Okafor", "daniela okafor"),
        ("Daniel Okafor", "daniela"),
        ("Mark Johnson", "mary johnson"),
        ("Owen Hale", "owen hall"),
        ("Homburg", "Hamburg"),
        ("Ireland", "iceland"),
        ("nail", "mail"),
        ("nail polish", "mail polish"),
        ("butter", "batter"),
        ("dinner", "diner"),
        ("flower", "flour"),
    ],
)
def test_different_name_or_word_does_not_resolve(value, text):
    assert lookup_value([value], text) is None


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("Hamburg", "hamburgh"),
        ("library", "libary"),
        ("kitchen", "kitchin"),
        ("boot room", "boot rom"),
        ("dining room", "dinning room"),
        ("bedroom 2", "bedrom two"),
    ],
)
def test_misspelling_resolves(value, text):
    assert lookup_value([value], text, "location") == value


@pytest.mark.parametrize(
    ("value", "text"), [("Daniel", "danile"), ("Oyelaran", "oyellaran"), ("Sean Oyelaran", "shawn oyelaren")]
)
def test_transposition_doubling_or_inner_vowel_in_contact_resolves(value, text):
    assert lookup_value([value], text) == value


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("John", "jon"),
        ("Sean", "shawn"),
        ("Geoff", "jeff"),
        ("Stephen", "steven"),
        ("Sarah", "sara"),
        ("Karl", "carl"),
        ("Bryan", "brian"),
        ("Kathryn", "catherine"),
        ("Kristin", "kristen"),
        ("Leigh", "lee"),
        ("Katelyn", "caitlin"),
        ("Caitlin", "kaitlyn"),
        ("Ashleigh", "ashley"),
        ("Pooja", "puja"),
        ("Jackson", "jaxon"),
        ("Marc Reid", "mark reed"),
        ("master suite", "master sweet"),
    ],
)
def test_homophone_resolves(value, text):
    assert lookup_value([value, "Marta", "Owen Hale"], text) == value


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("Maroon 5", "maroon five"),
        ("50 Cent", "fifty cent"),
        ("Twenty One Pilots", "21 pilots"),
        ("21 Savage", "twenty-one savage"),
        ("U2", "u two"),
        ("blink-182", "blink one eighty two"),
        ("1984", "nineteen eighty four"),
        ("Room 101", "room one oh one"),
        ("Room 101", "room one hundred and one"),
        ("5th Avenue", "fifth avenue"),
        ("Second Floor", "2nd floor"),
        ("80s Hits", "eighties hits"),
        ("Nineties", "90's"),
        ("Rocky II", "rocky two"),
        ("10,000 Maniacs", "ten thousand maniacs"),
        ("One Million Ways", "1,000,000 ways"),
        ("Hall & Oates", "hall and oates"),
        ("Mumford and Sons", "mumford & sons"),
        ("Florence + the Machine", "florence and the machine"),
        ("Dan + Shay", "dan & shay"),
        ("R&B", "r and b"),
        ("Disney+", "disney plus"),
        ("Guns N' Roses", "guns and roses"),
        ("Guns N' Roses", "guns nʼ roses"),
        ("D'Arcy", "d´arcy"),
        ("O’Neill", "o`neill"),
        ("Hawaiʻi", "hawaii"),
    ],
)
def test_other_form_of_number_or_symbol_matches_and_resolves(value, text):
    lexicon, utterance = Lexicon.of({"title": [value]}), f"play {text} now"
    word_spans = split_words(utterance)
    assert lexicon.find_matches(utterance, word_spans) == [Match(1, len(word_spans) - 1, "title")]
    assert lexicon.lookup_value("title", text) == value


@pytest.mark.parametrize(
    ("values", "text", "expected"),
    [
        (["Unit 1", "Unit 2"], "unit two", "Unit 2"),
        (["Unit 20", "Unit 2"], "unit twenty two", None),
        (["Top 40", "Top Forty"], "top forty", "Top Forty"),
        (["Rocky II", "Rocky III"], "rocky three", "Rocky III"),
        (["Vi"], "six", None),
        (["Mix 15"], "mix 1,5", None),
        (["Disney+"], "disney and", None),
        (["Priya Raman", "Owen Hale"], "priya", "Priya Raman"),
        (["Dr. Priya Raman"], "priya", "Dr. Priya Raman"),
        (["Mary Ann Lee", "Mary Cole"], "mary ann", "Mary Ann Lee"),
        (["Sean Park"], "shawn", "Sean Park"),
        (["John Park", "Jon Snow"], "john", "John Park"),
        (["Priya", "Priya Raman"], "priya", "Priya"),
        (["Priya Raman", "Priya Singh"], "priya", None),
        (["Priya Raman"], "priya singh", None),
        (["Priya's Mom"], "priya", None),
        (["Mary-Jane Cole"], "mary", None),
        (["Sean", "Shaun"], "shawn", None),
        (["Sean", "Shaun Park"], "shawn", None),
        (["Katelyn", "Kaitlyn"], "caitlin", None),
        (["Jon", "John"], "jon", "Jon"),
    ],
)
def test_best_match_wins_and_tie_does_not_resolve(values, text, expected):
    assert lookup_value(values, text) == expected


@pytest.mark.parametrize(
    ("slot_name", "expected"),
    [
        ("contactName", "Paris Hilton"),
        ("PERSON_REMINDED", "Paris Hilton"),
        ("user_city", None),
        ("name", None),
        ("MUSIC_ARTIST_NAME", None),
    ],
)
def test_first_word_resolves_only_in_contact_slot(slot_name, expected):
    assert lookup_value(["Paris Hilton"], "paris", slot_name) == expected


@pytest.mark.parametrize("text", ["jon", "unit two", "priya", "oyelaren"])
def test_rasa_entities_never_resolve_inexact_match(text):
    names = ["John", "Unit 2", "Priya Raman", "Oyelaran"]
    synonyms = {name: [] for name in names}
    lexicon = Lexicon([Entity("contact", lookup=names), Entity("contact", synonyms=synonyms, any_slot=True)])
    assert lexicon.lookup_value("contact", text) is None
    lexicon = Lexicon([Entity("contact", lookup=[text])]) + Lexicon.of({"contact": names})
    assert lexicon.lookup_value("contact", text) is None


def test_hints_and_exact_matches_do_not_load_dictionary(monkeypatch):
    monkeypatch.setattr(pronunciation, "_load_sorted_lines", lambda: pytest.fail("the dictionary was loaded"))
    lexicon, text = Lexicon.of({"recipient": ["Kristen", "Kristin", "Unit 2"]}), "text kristen and unit two"
    assert len(lexicon.find_matches(text, split_words(text))) == 2
    assert [lexicon.lookup_value("recipient", name) for name in ("kristen", "unit two")] == ["Kristen", "Unit 2"]
