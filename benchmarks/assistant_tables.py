"""The tables of the dialogue, transcript, typed value and extension benchmarks."""

from benchmarks.stored_results import Json
from deixis.core.table import format_markdown_table
from deixis.routing.router import DEFAULT_THRESHOLD

KIND_TITLES = {
    "answer": "Answer",
    "follow_up": "Follow-up",
    "dismissal": "Dismissal, which must be declined",
    "new_command": "New command under another command's context",
    "no_context": "The same commands without a context",
}
CONFIDENT_THRESHOLD = 0.5
INPUT_TITLES = {
    "reference": "The reference text",
    "first": "The first transcript",
    "n_best": "`parse_transcripts`",
    "oracle": "The best transcript, chosen with the reference",
}


def render_dialogue_table(dialogue: Json) -> str:
    """Show the outcomes of each kind of turn."""
    rows = [
        {
            "Turn": title,
            "Exact match": dialogue["kinds"][kind]["exact_match"],
            "Declined": dialogue["kinds"][kind]["declined"],
            f"Wrong at confidence ≥ {DEFAULT_THRESHOLD}": dialogue["kinds"][kind]["confident_wrong"],
        }
        for kind, title in KIND_TITLES.items()
    ]
    return format_markdown_table(rows)


def render_transcript_table(transcripts: Json) -> str:
    """Show exact match and the confident errors for each input."""
    rows = [
        {
            "Input": title,
            "Exact match": f"{transcripts['inputs'][key]['exact_match']:.1f}",
            f"Wrong at confidence ≥ {CONFIDENT_THRESHOLD}": f"{transcripts['inputs'][key]['confident_wrong']:.1f}",
        }
        for key, title in INPUT_TITLES.items()
    ]
    return format_markdown_table(rows)


def render_typed_value_table(typed_values: Json) -> str:
    """Count each set's phrases by outcome. TOPv2 has no reference values, so no phrase of it can count as wrong."""
    titles = {"recognizers_text": "Recognizers-Text", "topv2": "TOPv2's test slots"}
    columns = "phrases", "resolved", "candidates", "unrecognized", "wrong", "coverage"
    return format_markdown_table(
        [
            {"Set": title, **{column.capitalize(): typed_values[key].get(column) for column in columns}}
            for key, title in titles.items()
        ]
    )


def render_extension_table(extension: Json) -> str:
    """Show the cost and the result of adding each intent."""
    return format_markdown_table(
        [
            {
                "Intent": f"`{name}`",
                "Seconds": result["seconds"],
                "Unseen wordings": result["new_intent"]["examples"],
                "Intent accuracy": result["new_intent"]["intent_accuracy"],
                "Exact match": result["new_intent"]["exact_match"],
                "Change on TOPv2": f"{result['topv2']['exact_match'] - extension['source']['exact_match']:+.2f}",
            }
            for name, result in extension["extensions"].items()
        ]
    )
