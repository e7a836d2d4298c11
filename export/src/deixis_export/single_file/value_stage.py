"""The single file's inputs for known values, and the steps that turn a frame into JSON with resolved values."""

import numpy as np

from deixis.core import reasons
from deixis.core.limits import MAX_CHARACTERS
from deixis.inference.bundle import Bundle
from deixis.parsing.device_slots import DeviceSlots
from deixis_export.graph.builder import Builder, Value
from deixis_export.single_file.characters import read_characters
from deixis_export.single_file.decoder.frame import FlatFrame
from deixis_export.single_file.json_output import FrameSerializer, SlotValues, prepend_text, serialize_list_member
from deixis_export.single_file.lexicon.caller_values import EMPTY_INDEX, read_caller_values
from deixis_export.single_file.lexicon.graph_lexicon import GraphLexicon
from deixis_export.single_file.lexicon.matching import Words
from deixis_export.single_file.lexicon.phrase_table import COLUMN_COUNT
from deixis_export.single_file.lexicon.tables import LexiconTables
from deixis_export.single_file.outputs import DECLINED, INVALID_VALUES, RejectionRule
from deixis_export.single_file.ranges import pad_rows
from deixis_export.single_file.tokenizer.pipeline import TokenizedText

INVALID_VALUES_REASON = "the values have an unknown slot or invalid UTF-8, or their index is from another model"
MAX_TEXT_BYTES = 4 * (MAX_CHARACTERS + 2)  # the JSON repeats this much of a text that is too long, as the CLI does


class ValueStage:
    """Adds the inputs `values`, `value_index` and `resolve`. They are optional, because older programs omit them."""

    def __init__(self, op: Builder, bundle: Bundle, text: Value, tokens: TokenizedText) -> None:
        self._op, self._tables = op, LexiconTables(bundle)
        self._device_slots = DeviceSlots(bundle.schema.labels, bundle.entities)
        values = op.add_input("values", np.uint8, ["value_bytes"], [])
        value_index = op.add_input("value_index", np.int32, ["index_rows", COLUMN_COUNT], EMPTY_INDEX)
        self._resolve = op.add_input("resolve", np.int32, [1], [0])
        self._caller_values = caller_values = read_caller_values(op, values, value_index, self._tables)
        (is_invalid,) = op.add_if(
            caller_values.is_present,
            lambda: [~caller_values.is_from_model(self._tables)],
            lambda: [caller_values.invalid_line[0] > np.int32(0)],
        )
        self.input_rule = RejectionRule(is_invalid, INVALID_VALUES, INVALID_VALUES_REASON)

        self._characters = characters = read_characters(op, text[:MAX_TEXT_BYTES])
        starts, ends = (characters.indices_by_byte[offsets] for offsets in (tokens.start_offsets, tokens.end_offsets))
        self.lexicon = GraphLexicon(op, self._tables, caller_values, Words(characters.code_points, starts, ends))

    def resolve_frame(
        self, frame: FlatFrame, span_nodes: Value, byte_spans: Value, scaled_confidence: Value
    ) -> tuple[Value, RejectionRule]:
        """Return the part of the frame's JSON that follows the text, and the rule for closed lists."""
        op, tables = self._op, self._tables
        spans, targets = self._characters.indices_by_byte[byte_spans], self.lexicon.find_targets(frame)
        values, is_declined = self.lexicon.resolve_slots(targets, span_nodes, spans, self._resolve.cast(np.bool_))
        if self._device_slots:
            is_declined |= self._is_device_slot_missing(frame)
        list_members = [serialize_list_member(target.list_name) for target in tables.targets]
        slot_values = SlotValues(values, op.Gather(pad_rows(list_members), targets) if any(list_members) else None)
        remainder = FrameSerializer(tables.schema.labels).serialize_frame(
            op, self._characters, frame, span_nodes, spans, slot_values, scaled_confidence.cast(np.int64)
        )
        return remainder, RejectionRule(is_declined, DECLINED, reasons.UNKNOWN_VALUE)

    def _is_device_slot_missing(self, frame: FlatFrame) -> Value:
        """Mirror `DeviceSlots.is_slot_missing`."""
        op, labels, names_by_label = self._op, self._tables.schema.labels, self._device_slots.names_by_label
        names = sorted(set().union(*names_by_label.values()))
        # Both are [labels, names].
        is_required = [[name in names_by_label.get(index, ()) for name in names] for index in range(len(labels))]
        is_slot = [[(label.kind, label.name) == ("slot", name) for name in names] for label in labels]
        required, present = (op.Gather(np.array(table, np.float32), frame.labels) for table in (is_required, is_slot))
        is_parent = frame.labels.get_indices().to_column().equals(frame.parents).cast(np.float32)
        return op.ReduceMax(required - op.MatMul(is_parent, present), keepdims=0) > 0.0

    def add_outputs(self, json_remainder: Value) -> None:
        """Declare the outputs `json`, `new_value_index` and `invalid_value_line`."""
        op, caller_values = self._op, self._caller_values
        op.add_output("json", prepend_text(op, self._characters, json_remainder), np.uint8, ["json_bytes"])
        op.add_output("new_value_index", caller_values.new_index_rows, np.int32, ["new_index_rows", COLUMN_COUNT])
        op.add_output("invalid_value_line", caller_values.invalid_line, np.int32, [1])
