"""The results of `benchmarks.speech` as Markdown tables."""

from benchmarks.stored_results import Json
from deixis.core.table import format_markdown_table

SET_TITLES = {
    "massive_iot": "MASSIVE, smart home",
    "clinc150_banking": "CLINC150, banking and credit cards",
    "snips": "SNIPS, weather and music",
}


def render_kind_table(speech: Json) -> str:
    """Show the pass rate of each kind of case, and of all cases."""
    kinds = speech["kinds"]
    total = {key: sum(counts[key] for counts in kinds.values()) for key in ("cases", "passed")}
    rows = [
        {
            "Kind": kind.capitalize(),
            "Cases": counts["cases"],
            "Passed": counts["passed"],
            "Passed, %": 100 * counts["passed"] / counts["cases"],
        }
        for kind, counts in {**kinds, "all": total}.items()
    ]
    return format_markdown_table(rows)


def render_rejection_table(speech: Json) -> str:
    """Show how often the built-in model acts on each set's commands, and how often it returns UNSUPPORTED_*."""
    rows = [
        {
            "Commands": SET_TITLES[name],
            "Expected": "Acted on" if counts["in_domain"] else "Declined",
            "Utterances": counts["utterances"],
            "Acted on, %": 100 * counts["acted_on"] / counts["utterances"],
            "`UNSUPPORTED_*`, %": 100 * counts["unsupported"] / counts["utterances"],
        }
        for name, counts in speech["rejection"].items()
    ]
    return f"{format_markdown_table(rows)}\n\nA parse with an `UNSUPPORTED_*` intent counts as not acted on."
