"""Compares the single file's known values and JSON with the runtime's, on given frames and without a network."""

import json
import random
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

from benchmarks.embedding import encode_values
from deixis import Frame, Parse, Slot
from deixis.core import reasons
from deixis.core.dataset import Entity
from deixis.core.number_range import NumberRange
from deixis.core.tokenization import Tokens, split_words
from deixis.decoding.variants import encode_variant
from deixis.decoding.vocabulary import Label
from deixis.inference.bundle import ENTITIES_FILE, Bundle
from deixis.inference.preprocessing import TokenizedInput
from deixis.lexicon import Lexicon, build_model_lexicon
from deixis.lexicon.hints import build_hint_ids
from deixis.lexicon.list_lexicon import collect_hint_keys
from deixis.parsing.device_slots import DeviceSlots
from deixis.parsing.slot_values import apply_utterance_context, collect_slot_types, resolve_slot_values
from deixis.parsing.span_repair import repair_slot_spans
from deixis_export.graph.builder import Builder
from deixis_export.single_file.characters import serialize_json
from deixis_export.single_file.decoder import hints
from deixis_export.single_file.decoder.frame import FlatFrame
from deixis_export.single_file.tokenizer.pipeline import TokenizedText
from deixis_export.single_file.value_stage import ValueStage
from tests.embedding.reference import create_session, run_session

NOW = datetime(2027, 1, 1, tzinfo=UTC)
SLOT_NAMES = ["area", "artist", "count", "level", "name", "position", "room", "state", "temperature", "text"]
ENTITIES = [
    Entity(None, synonyms={"living room": ["lounge", "客厅"], "2": ["a couple"]}),
    Entity("room", values=["lounge", "kitchen", "bedroom", "bedroom 2", "guest room", "room 2 5", "room 25", "厨房"]),
    Entity("artist", values=["José", "Jose", "Björk", "Crosby, Stills", "Aman", "TV", "(Live)", "Ann's Rd.", "-18"]),
    Entity("artist", values=["Ann", "Ann Marie"], synonyms={'The "Boss"\\': ["bruce"]}, lookup=["nina simone"]),
    Entity("count", type="number"),
    Entity("position", type="ordinal"),
    Entity("state", list_name="power", outputs={"open": "on", "off": False, "void": None}, closed=True),
    Entity(
        "state", list_name="cover", outputs={"open": "open", "half way": {"at": [0.5]}}, lookup=["ajar"], closed=True
    ),
    Entity(
        "level",
        outputs={"max": 100},
        range=NumberRange(0, 100, step=10, multiplier=0.01, language="en"),
        suffixes=["k", "kelvin"],
    ),
    Entity("temperature", range=NumberRange(-5, 30, fractions="halves", language="de")),
    Entity("area", closed=True, prefixes=["ober"], suffixes=["n", "nlicht"]),
    Entity("name", list_name="lock", closed=True, domains=["lock"]),
    Entity("name", list_name="name", closed=True),
]
VARIANT_SLOTS = {
    "plain": [],
    "power": [("state", "power"), Slot.from_constant("domain", "light")],
    "cover": [("state", "cover"), Slot.from_constant("a", [1]), Slot.from_constant('b"', True)],
    "device": [("name", "name"), Slot.from_constant("domain", "light")],
    "lock": [("name", "lock"), Slot.from_constant("a", [1]), Slot.from_constant('b"', True)],
    "both": [("state", "power"), ("state", "cover")],
    "here": [Slot.from_constant("domain", "light")],
}
CONTEXT_SLOTS = {"here": ["area"]}


class ValueGraph:
    """Runs the steps that follow decoding, in a graph and in the runtime."""

    def __init__(self, bundle, entities):
        intent_labels = []
        for name, items in VARIANT_SLOTS.items():
            slots = [
                item if isinstance(item, Slot) else Slot(item[0], "x", ((k, k + 1),), "x", list_name=item[1])
                for k, item in enumerate(items)
            ]
            intent_labels.append(Label("intent", name, variant=encode_variant(slots, CONTEXT_SLOTS.get(name, ()))))
        labels = [*intent_labels, *(Label("slot", name) for name in SLOT_NAMES), Label("slot", "room", "to", "é")]
        self.schema = replace(bundle.schema, labels=labels, hint_keys=collect_hint_keys(entities, SLOT_NAMES))
        files = {ENTITIES_FILE: json.dumps([entity.to_stored() for entity in entities]).encode()}
        self.lexicon, self.slot_types = build_model_lexicon(entities), collect_slot_types(entities)
        self.device_slots = DeviceSlots(labels, entities)

        op = Builder()
        starts, ends = (op.add_input(name, np.int64, ["words"]) for name in ("starts", "ends"))
        word_starts = op.concatenate(starts.get_indices(), starts.get_length())  # one token for each word
        tokens = TokenizedText(starts, word_starts, starts, ends, None, None)
        stage = ValueStage(
            op, replace(bundle, schema=self.schema, files=files), op.add_input("text", np.uint8, ["n"]), tokens
        )
        matches = stage.lexicon.find_matches(~stage.input_rule.condition)
        no_entities = op.add_constant(np.zeros((0, 3), np.int32))
        op.add_output("hints", hints.build_hint_ids(op, no_entities, tokens, self.schema, matches), np.int64, None)
        fields = [op.add_input(name, np.int64, ["nodes"]) for name in FlatFrame._fields[:-1]]
        frame = FlatFrame(*fields, op.add_input("coverage", np.float32, ["nodes", "words"]))
        frame = stage.lexicon.repair_frame(frame, matches)
        spans = frame.find_spans(op)
        remainder, rule = stage.resolve_frame(
            frame, spans.nodes, spans.get_bounds(op, starts, ends), op.add_constant([5000.0])
        )
        stage.add_outputs(remainder)
        op.add_output("is_declined", rule.condition, np.bool_, None)
        op.add_output("is_invalid", stage.input_rule.condition, np.bool_, None)
        self.session = create_session(op.to_model().SerializeToString())

    def read_markup(self, markup):
        """Return the text and the symbols of a frame such as `[plain heat the [room lounge]]`."""
        vocabulary, text, symbols, open_labels = self.schema.vocabulary, "", [], []
        for part in filter(None, markup.replace("[", "\0[").replace("]", "\0]\0").split("\0")):
            if part == "]":
                symbols.append(vocabulary.first_close + open_labels.pop())
                continue
            if part.startswith("["):
                name, _, part = part[1:].partition(" ")
                open_labels.append(
                    next(k for k, label in enumerate(vocabulary.labels) if name in (label.name, label.role))
                )
                symbols.append(open_labels[-1])
            word_count, text = len(split_words(text)), text + part
            symbols += [vocabulary.first_pointer + word for word in range(word_count, len(split_words(text)))]
        return text, symbols

    def run_graph(self, text, symbols, **inputs):
        words, label_count = split_words(text), len(self.schema.labels)
        nodes, open_nodes, coverage = [], [], []
        for position, symbol in enumerate(symbols):
            if symbol < label_count:
                nodes.append([symbol, open_nodes[-1] if open_nodes else -1, position, 0])
                open_nodes.append(len(coverage))
                coverage.append(np.zeros(len(words), np.float32))
            elif symbol < 2 * label_count:
                nodes[open_nodes.pop()][-1] = position
            else:
                for node in open_nodes:
                    coverage[node][symbol - 2 * label_count] = 1
        starts, ends = np.array([[len(text[:offset].encode()) for offset in word] for word in words]).T.copy()
        feeds = dict(zip(FlatFrame._fields, [*np.array(nodes).T.copy(), np.array(coverage)], strict=True))
        feeds |= {"text": np.frombuffer(text.encode(), np.uint8), "starts": starts, "ends": ends}
        feeds |= {name: np.frombuffer(x, np.uint8) if isinstance(x, bytes) else x for name, x in inputs.items()}
        return run_session(self.session, feeds)

    def parse_in_graph(self, text, symbols, values=None, resolve=False):
        """Return the hint IDs of each word, and the JSON or None if a closed list declines the frame."""
        outputs = self.run_graph(text, symbols, values=encode_values(values or {}), resolve=np.int32([resolve]))
        hint_ids = [row[row > 0].tolist() for row in outputs["hints"]]
        return hint_ids, None if outputs["is_declined"] else outputs["json"].tobytes().decode()

    def parse_in_python(self, text, symbols, values=None, resolve=False):
        lexicon, words, now = self.lexicon + Lexicon.of(values or {}), split_words(text), NOW if resolve else None
        matches = [match for match in lexicon.find_matches(text, words) if match.slot in self.schema.slot_ids]
        (hint_ids,) = build_hint_ids([matches], [range(len(words) + 1)], len(words), self.schema.slot_ids)
        frame = self.schema.vocabulary.to_frame(symbols, text, words)
        frame = repair_slot_spans(frame, TokenizedInput(text, words, Tokens([], []), matches), lexicon)
        is_slot_missing = self.device_slots.is_slot_missing(symbols, frame)
        frame = None if is_slot_missing else resolve_slot_values(frame, lexicon, self.slot_types, now)
        frame = frame and apply_utterance_context(frame, text, lexicon, self.slot_types, now)
        parse_json = frame and serialize_json(Parse(text, frame, 0.5).to_dict()).decode()
        return [row[row > 0].tolist() for row in hint_ids], parse_json

    def get_values(self, markup, values=None, resolve=False):
        """Assert that the graph and the runtime agree. Return the root's slot values, or the reason for declining."""
        arguments = *self.read_markup(markup), values, resolve
        hint_ids, parse_json = self.parse_in_graph(*arguments)
        assert (hint_ids, parse_json) == self.parse_in_python(*arguments)
        return [slot["value"] for slot in json.loads(parse_json)["slots"]] if parse_json else DECLINED


DECLINED = reasons.UNKNOWN_VALUE


@pytest.fixture(scope="module")
def graph(home_bundle):
    return ValueGraph(Bundle.open(home_bundle), ENTITIES)


@pytest.fixture(scope="module")
def graph_without_entities(home_bundle):
    return ValueGraph(Bundle.open(home_bundle), [])


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("[plain heat the [room KITCHEN]]", ["kitchen"]),
        ("[plain heat the [room Lounge] and [text lounge]]", ["living room", "living room"]),
        ("[plain 打开[room 客厅]和[to 厨房]]", ["living room", "厨房"]),
        ("[plain [room guestroom] or [room bed-room]]", ["guest room", "bedroom"]),
        ("[plain [room room 25] or [room room 2 5] or [room room 2.5]]", ["room 25", "room 2 5", "room 2.5"]),
        ("[plain [artist bjork] [artist BJO\u0308RK] [artist ｂｊöｒｋ]]", ["Björk"] * 3),
        ("[plain [artist josé] [artist JOSE] [artist Jose\u0301] [artist josè]]", ["José", "Jose", "José", "josè"]),
        ("[plain x[artist -18] and [artist 18]]", ["-18", "18"]),
        ("[plain [artist bruce] [artist Nina Simone]]", ['The "Boss"\\', "Nina Simone"]),
        ("[plain a man and t v (live) on ann’s rd. now]", []),
        ("[plain heat [room bedroom] [count 2] now]", ["bedroom 2"]),
        ("[plain heat [room bedroom] [count 2] degrees]", ["bedroom", "2"]),
        ("[plain heat [room guest] room p.m.]", ["guest"]),
        ("[plain heat [room guest], [room room]]", ["guest", "room"]),
        ("[plain play [artist crosby], [artist stills]]", ["Crosby, Stills"]),
        ("[plain tell [artist Ann] [text Marie is late]]", ["Ann", "Marie is late"]),
        ("[plain heat [room guest] [text room now]]", ["guest room", "now"]),
        ("[plain [text [plain heat [room guest]]] room]", ["heat guest"]),
        ("[power turn [state open]]", ["on", "light"]),
        ("[power turn [state OFF] [state void]]", [False, None, "light"]),
        ("[power turn]", ["light"]),
        ("[lock unlock my phone]", DECLINED),
        ("[plain [text [lock unlock my phone]] and [text [device start [name robo]]]]", DECLINED),
        ("[cover is [state open] [state halfway] [state ajar]]", ["open", {"at": [0.5]}, "ajar", [1], True]),
        ("[both [state open] [state open] [state open]]", ["on", "open", "open"]),
        ("[cover is [state off]]", DECLINED),
        ("[plain [text [cover is [state off]]]]", DECLINED),
        ("[plain set [level max] [level 70] [level Seventy] [level 50%]]", [100, 0.7, 0.7, 0.5]),
        ("[plain set [level 70K] [level 20 kelvin] [level maxk] [level 10]]", [0.7, 0.2, 100, 0.1]),
        ("[plain set [level 75]]", DECLINED),
        ("[plain set [level 70m]]", DECLINED),
        ("[plain set [level k]]", DECLINED),
        ("[plain set [level - 10]]", DECLINED),
        ("[plain auf [temperature 21,5] [temperature minus fünf] [temperature zweieinhalb]]", [21.5, -5, 2.5]),
        ("[plain auf [temperature 31]]", DECLINED),
        ("[lock unlock [name my phone] in [area space]]", ["my phone", "space", [1], True]),
    ],
)
def test_bundle_values_match_python(graph, markup, expected):
    assert graph.get_values(markup) == expected


@pytest.mark.parametrize(
    "markup", ["[here lights off]", "[here [room den] lights off]", "[plain [text [here lights off] [plain stop]]]"]
)
def test_json_has_context_slots(graph, markup):
    arguments = graph.read_markup(markup)
    hint_ids, parse_json = graph.parse_in_graph(*arguments)
    assert '"context_slots": ["area"]' in parse_json
    assert (hint_ids, parse_json) == graph.parse_in_python(*arguments)


CALLER_VALUES = {
    "room": {"Den": ["lounge", "snug"], 'Tab\\"🎷\x7f': ["odd"], "???": []},
    "name.lock": ["Front Door"],
    "name.vacuum": ["Robo", "Front"],
    "name.name": ["Lamp"],
}


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (
            "[plain heat [room lounge] [room den] [room kitchen] [text lounge]]",
            ["Den", "Den", "kitchen", "living room"],
        ),
        ("[plain heat [room odd] or [room ???]]", ['Tab\\"🎷\x7f', "???"]),
        ("[lock unlock [name front door]]", ["Front Door", [1], True]),
        ("[lock unlock [name front] door]", ["Front Door", [1], True]),
        ("[device start [name robo] [name lamp] [name front door]]", ["Robo", "Lamp", "Front Door", "light"]),
        ("[lock unlock [name robo]]", DECLINED),
        ("[lock unlock [name my phone]]", DECLINED),
        ("[plain clean [area space]]", DECLINED),
    ],
)
def test_caller_values_match_python(graph, markup, expected):
    assert graph.get_values(markup, CALLER_VALUES) == expected


def test_affixes_are_removed_from_caller_values(graph):
    values = {"area": ["Küche", "Garte", "Garten"]}
    markup = "[plain [area Küchenlicht] [area oberküchen] [area garten] [area Obergarten]]"
    assert graph.get_values(markup, values) == ["Küche", "Küche", "Garten", "Garten"]
    assert graph.get_values("[plain [area unterküche]]", values) == DECLINED


def test_key_without_values_closes_device_lists(graph):
    assert graph.get_values("[plain clean [area space]]", {"room": []}) == ["space"]
    assert graph.get_values("[plain clean [area space]]", {"area": []}) == DECLINED


def test_caller_values_match_python_without_bundle_values(graph_without_entities):
    markup = "[plain heat [room boot] room and [room SNUG]]"
    assert graph_without_entities.get_values(markup) == ["boot", "SNUG"]
    assert graph_without_entities.get_values(markup, {"room": ["Boot Room", "snug"]}) == ["Boot Room", "snug"]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("[plain add [count Twenty-one] [count one hundred and five] [count a couple]]", [21, 105, 2]),
        ("[plain add [count 0] [count -18.25] [count 123456789012] [count zwölf]]", [0, -18.25, 123456789012, 12]),
        ("[plain add [count 007] [count many] [text 5]]", ["007", "many", "5"]),
        ("[plain the [position third] or [position the 22nd] of [position 3]]", [3, 22, "3"]),
    ],
)
def test_resolve_input_gives_numbers(graph, markup, expected):
    assert graph.get_values(markup, resolve=True) == expected


@pytest.mark.parametrize(
    "markup",
    [
        "[plain stell das auf [count 1.234]]",
        "[plain add [count two] and a [count half]]",
        "[plain add [count - five]]",
        "[plain heat the [room kitchin]]",
        "[plain heat [room bedroom two]]",
    ],
)
def test_slot_keeps_its_text_where_only_python_resolves_it(graph, markup):
    arguments = *graph.read_markup(markup), None, True
    actual, expected = (
        json.loads(parse(*arguments)[1])["slots"] for parse in (graph.parse_in_graph, graph.parse_in_python)
    )
    assert [slot["value"] for slot in actual] == [slot["text"] for slot in actual]
    assert expected[0]["value"] != expected[0]["text"]


def test_number_word_after_a_value_never_selects_the_shorter_value(graph):
    arguments = graph.read_markup("[plain heat [room bedroom] [count two] now]")
    (hint_ids, parse_json), (expected_ids, _) = graph.parse_in_graph(*arguments), graph.parse_in_python(*arguments)
    assert hint_ids == expected_ids
    assert [slot["value"] for slot in json.loads(parse_json)["slots"]] == ["bedroom two"]
    assert graph.get_values("[plain heat [room bedroom] [count twenty two] now]") == ["bedroom", "twenty two"]


def test_value_index_replaces_values(graph):
    text, symbols = graph.read_markup("[lock unlock [name front door]]")
    first = graph.run_graph(text, symbols, values=encode_values(CALLER_VALUES).replace(b"\n", b"\r\n").strip())
    second = graph.run_graph(text, symbols, value_index=first["new_value_index"])
    assert b'"value": "Front Door"' in second["json"].tobytes() == first["json"].tobytes()
    assert second["new_value_index"].size == 0


def test_value_index_of_another_model_is_invalid(graph, graph_without_entities):
    text, symbols = graph.read_markup("[plain hello]")
    index = graph_without_entities.run_graph(text, symbols, values=b"room\tden")["new_value_index"]
    assert graph.run_graph(text, symbols, value_index=index)["is_invalid"]


@pytest.mark.parametrize(
    ("values", "line_number"),
    [
        (b"room\tden\n\nRoom\tden", 3),
        (b"room.lock\tden", 1),
        (b"\tden", 1),
        (b"room\r\nroom\tcaf\xe9", 2),
        (b"\xef\xbb\xbfroom\tden\n\n", 0),
    ],
)
def test_invalid_line_of_values_is_reported(graph, values, line_number):
    outputs = graph.run_graph(*graph.read_markup("[plain hello]"), values=values)
    assert (outputs["invalid_value_line"].tolist(), outputs["is_invalid"]) == ([line_number], line_number > 0)


def create_random_frame(rng, text, words, word_indices, depth=0):
    """Return a frame whose slots may be nested, overlapping, discontinuous or empty."""
    slots = []
    for _ in range(rng.randrange(4 - depth)):
        start = rng.randrange(len(word_indices) + 1)
        indices = [index for index in word_indices[start : start + rng.randrange(5)] if rng.random() < 0.9]
        intents = [create_random_frame(rng, text, words, indices, depth + 1) for _ in range(rng.randrange(8) // 3)]
        if len(intents) > 1:
            intents[0] = Frame("plain", (), tuple(words[index] for index in indices[:1]))
        name, role, group = rng.choice([("room", None, None), ("room", "to", "é"), ("artist", None, None)])
        spans = [words[index] for index in indices]
        slots.append(Slot.from_spans(text, name, spans, intents=intents, role=role, group=group))
    return Frame("plain", tuple(slots))


def test_random_frames_and_texts_match_python(graph):
    rng, vocabulary = random.Random(0), graph.schema.vocabulary
    parts = [
        "lounge",
        "BED",
        "Ann",
        "josè",
        "厨房",
        "Björk",
        "18",
        "-",
        ".",
        '"',
        "\\",
        "\t",
        "\u202e",
        "\x85",
        "🎷",
        "\0",
    ]
    for _ in range(100):
        text = "go " + "".join(rng.choice(parts) + rng.choice(" " * 5 + ",") for _ in range(rng.randrange(8)))
        words = split_words(text)
        symbols = vocabulary.to_symbols(create_random_frame(rng, text, words, list(range(len(words)))), words)
        assert graph.parse_in_graph(text, symbols) == graph.parse_in_python(text, symbols)
