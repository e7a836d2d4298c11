"""Assembles the tokenizer, encoder and decoder into one graph that is equivalent to `Parser.parse` with `beam=1`."""

import json
from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any

import numpy as np
import onnx
from onnx import helper

from deixis.core import reasons
from deixis.core.errors import ExportError
from deixis.core.frame import COMBINE
from deixis.core.limits import MAX_CHARACTERS, MAX_WORDS
from deixis.core.tokenization import WordTokenizer
from deixis.decoding.budget import compute_max_corrections
from deixis.decoding.vocabulary import Label, Vocabulary
from deixis.inference.bundle import MAX_LOG_PROB, Bundle, Calibration
from deixis.inference.network import DISFLUENCY_OUTPUT
from deixis_export.graph.builder import Builder, Value
from deixis_export.single_file.decoder.frame import FlatFrame, build_flat_frame
from deixis_export.single_file.decoder.hints import build_context_ids
from deixis_export.single_file.decoder.network import inline_decoder, inline_encoder
from deixis_export.single_file.json_output import CONFIDENCE_SCALE
from deixis_export.single_file.outputs import (
    DECLINED,
    INVALID_UTF8,
    OUTPUT_TYPES,
    PARSED,
    TOO_LONG,
    RejectionRule,
    build_rejection_outputs,
    encode_status,
)
from deixis_export.single_file.tokenizer.pipeline import TokenizedText, tokenize_text
from deixis_export.single_file.value_stage import ValueStage

FORMAT_VERSION = 1


def build_parser_graph(bundle: Bundle, tokenizer: WordTokenizer | None, require_inputs: bool) -> onnx.ModelProto:
    """Build the single file's model.

    If `tokenizer` is None, it takes token IDs, its spans are word indices, and it has no known values and no JSON.
    """
    op, schema = Builder(), bundle.schema
    text = op.add_input("text", np.uint8, ["bytes"]) if tokenizer else None
    tokens = tokenize_text(op, text, tokenizer) if text and tokenizer else _add_token_inputs(op)
    all_intents, no_entities = np.arange(len(schema.vocabulary.intents)), np.zeros((0, 3))
    intents = op.add_input("intents", np.int32, ["intents"], None if require_inputs else all_intents)
    entities = op.add_input("entities", np.int32, ["entities", 3], None if require_inputs else no_entities)
    context_ids = None
    if schema.has_context:  # optional even with `require_inputs`, because programs that predate it do not pass it
        context_ids = build_context_ids(op, op.add_input("context", np.int32, ["context"], []), schema)

    word_count = op.Size(tokens.start_offsets)
    input_rules = [  # in the order of `Preprocessor.preprocess_text`
        RejectionRule(tokens.character_count > MAX_CHARACTERS, TOO_LONG, reasons.TOO_LONG),
        RejectionRule(~tokens.is_valid_utf8, INVALID_UTF8, reasons.INVALID_UTF8),
        RejectionRule(word_count < 1, DECLINED, reasons.NO_WORDS),
        RejectionRule(word_count > MAX_WORDS, TOO_LONG, reasons.TOO_LONG),
        RejectionRule(op.Size(tokens.token_ids) > schema.max_tokens, TOO_LONG, reasons.TOO_LONG),
    ]
    value_stage = ValueStage(op, bundle, text, tokens) if text else None
    if value_stage:
        input_rules.insert(0, value_stage.input_rule)
    is_invalid_input = reduce(or_, [rule.condition for rule in input_rules])
    matches = value_stage.lexicon.find_matches(~is_invalid_input) if value_stage else None
    encoder_outputs = inline_encoder(op, bundle, tokens, entities, matches, context_ids, is_invalid_input)
    scope_scores = encoder_outputs["scope"].flatten()
    scope_rule = _build_scope_rule(op, bundle, scope_scores, context_ids)
    is_rejected = is_invalid_input | scope_rule.condition
    max_corrections = compute_max_corrections(op.Size(tokens.token_ids), word_count)
    hypothesis = inline_decoder(op, bundle, encoder_outputs, word_count, ~is_rejected, max_corrections)
    budget_rule = RejectionRule(hypothesis.is_over_budget, DECLINED, reasons.TOO_COMPLEX)
    is_rejected = is_rejected | budget_rule.condition
    has_json = value_stage is not None

    def build_decoded_outputs() -> Sequence[Value]:
        disfluency_mask = encoder_outputs[DISFLUENCY_OUTPUT].flatten() if schema.has_speech_heads else None
        frame = build_flat_frame(op, hypothesis, schema.grammar.label_count, word_count, disfluency_mask)
        if value_stage and matches:
            frame = value_stage.lexicon.repair_frame(frame, matches)
        is_disallowed = _has_disallowed_command(op, frame, intents, schema.vocabulary)
        rules = [RejectionRule(is_disallowed, DECLINED, reasons.INTENT_NOT_ALLOWED)]
        spans = frame.find_spans(op)
        bounds = spans.get_bounds(op, tokens.start_offsets, tokens.end_offsets)
        scaled_confidence = _compute_scaled_confidence(op, hypothesis.score, bundle.calibration)
        json_outputs = []
        if value_stage:
            json_remainder, value_rule = value_stage.resolve_frame(frame, spans.nodes, bounds, scaled_confidence)
            json_outputs.append(json_remainder)
            rules.append(value_rule)

        def build_parse_outputs() -> Sequence[Any]:
            confidence = op.Div(scaled_confidence, float(CONFIDENCE_SCALE))
            tensors = frame.labels, frame.parents, spans.nodes, bounds
            return [*encode_status(PARSED, ""), confidence, *(t.cast(np.int32) for t in tensors), *json_outputs]

        is_declined = reduce(or_, [rule.condition for rule in rules])
        return op.add_if(is_declined, lambda: build_rejection_outputs(op, rules, has_json), build_parse_outputs)

    def build_rejected_outputs() -> Sequence[Any]:
        speech_act_rules = _build_speech_act_rules(op, scope_scores[2:]) if schema.has_speech_heads else []
        return build_rejection_outputs(op, [*input_rules, *speech_act_rules, scope_rule, budget_rule], has_json)

    outputs = op.add_if(is_rejected, build_rejected_outputs, build_decoded_outputs)
    for (name, (dtype, shape)), value in zip(OUTPUT_TYPES.items(), outputs, strict=False):
        op.add_output(name, value, dtype, shape)
    if value_stage:
        value_stage.add_outputs(json_remainder=outputs[-1])
    model = op.to_model()
    helper.set_model_props(model, _build_metadata(bundle, has_text_input=tokenizer is not None))
    return model


def _add_token_inputs(op: Builder) -> TokenizedText:
    token_ids = op.add_input("token_ids", np.int32, ["tokens"]).cast(np.int64)
    word_starts = op.add_input("word_starts", np.int32, ["words_plus_1"]).cast(np.int64)
    word_indices = word_starts[1:].get_indices()
    return TokenizedText(
        token_ids=token_ids,
        word_starts=word_starts,
        start_offsets=word_indices,
        end_offsets=word_indices + 1,
        character_count=op.add_constant(0),
        is_valid_utf8=op.add_constant(True),
    )


def _build_scope_rule(op: Builder, bundle: Bundle, scope_scores: Value, context_ids: Value | None) -> RejectionRule:
    """Return a rule that holds if `Calibration.find_rejection_reason` gives any reason. Speech act rules precede it."""
    logit_threshold, cosine_threshold = bundle.calibration.scope_thresholds
    log_odds_thresholds = [0.0] * len(reasons.SPEECH_ACT_REASONS) * bundle.schema.has_speech_heads
    thresholds = op.add_constant(np.array([logit_threshold, cosine_threshold, *log_odds_thresholds], np.float32))
    if context_ids is not None:  # an answer in a dialogue need not resemble any command
        context_thresholds = np.array([logit_threshold, -np.inf, *log_odds_thresholds], np.float32)
        thresholds = op.Where(context_ids[:1] > 0, context_thresholds, thresholds)
    return RejectionRule(op.ReduceMin(scope_scores - thresholds, keepdims=0) < 0.0, DECLINED, reasons.OUT_OF_SCOPE)


def _build_speech_act_rules(op: Builder, command_log_odds: Value) -> list[RejectionRule]:
    """Return a rule for each speech act other than a command, which holds if that act is the most probable."""
    speech_act = op.ArgMin(op.concatenate([0.0], command_log_odds), keepdims=0)
    return [
        RejectionRule(speech_act.equals(index), DECLINED, reason)
        for index, reason in enumerate(reasons.SPEECH_ACT_REASONS, 1)
    ]


def _has_disallowed_command(op: Builder, frame: FlatFrame, allowed_intents: Value, vocabulary: Vocabulary) -> Value:
    """Return whether the intent of any of `Frame.commands` is missing from `allowed_intents`."""
    commands = frame.labels[:1]
    if (combine_id := vocabulary.ids.get(Label("intent", COMBINE))) is not None:
        # Under a COMBINE root, the commands are the root's grandchildren, if it has any.
        is_subcommand = commands.equals(combine_id) & (frame.parents > 0) & frame.parents[frame.parents].equals(0)
        subcommands = frame.labels.apply_mask(is_subcommand)
        commands = op.concatenate(subcommands, commands)[: op.Max(subcommands.get_length(), 1)]
    allowed_intents = allowed_intents.cast(np.int64)
    if vocabulary.has_variants:  # any ID of a name allows all its variants
        first_ids = [*map(vocabulary.intents.index, vocabulary.intents), -1]
        commands = op.Gather(first_ids, commands)
        allowed_intents = op.Gather(first_ids, op.Clip(allowed_intents, -1, len(vocabulary.intents)))
    matches = commands.to_column().equals(op.concatenate(allowed_intents, [-1])).cast(np.int32)
    return ~op.ReduceMin(op.ReduceMax(matches, [1]), keepdims=0).cast(np.bool_)


def _compute_scaled_confidence(op: Builder, log_prob: Value, calibration: Calibration) -> Value:
    """Mirror `Calibration.compute_confidence`, and multiply by `CONFIDENCE_SCALE`."""
    half_log_prob = op.Min(log_prob, MAX_LOG_PROB) * 0.5
    # ONNX has no expm1, and 1 - exp(x) loses precision near 0, so use 1 - exp(x) = -2 sinh(x / 2) exp(x / 2).
    log_odds = half_log_prob - op.Log(op.Sinh(half_log_prob) * -2.0)
    probability = op.Sigmoid(log_odds * float(calibration.slope) + float(calibration.bias))
    return op.Round(probability * float(CONFIDENCE_SCALE))


def _build_metadata(bundle: Bundle, has_text_input: bool) -> dict[str, str]:
    label_lines = []
    for label in bundle.schema.labels:
        fields = [field or "" for field in label[:4]]
        for field in fields:
            if set(field) & set("\t\n\0"):
                raise ExportError(
                    f"label {label.name!r} must contain no tab, line feed or NUL in a single file; got {field!r}"
                )
        label_lines.append("\t".join(fields) + "\n")
    return {
        "deixis.format": str(FORMAT_VERSION),
        "deixis.input": "text" if has_text_input else "tokens",
        "deixis.labels": "".join(label_lines),
        "deixis.limits": json.dumps({name: limit for name, limit in bundle.limits.items() if name != "beam"}),
    }
