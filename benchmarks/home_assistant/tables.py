"""The results of `benchmarks.home_assistant` as Markdown tables."""

from benchmarks.stored_results import Json, format_environment
from deixis.core.table import format_markdown_table

SYSTEM_TITLES = {"deixis": "Deixis", "hassil": "hassil", "gazetteer": "hassil + gazetteer-matcher"}
SET_TITLES = {  # the set, and what is counted
    "tests": ("Home Assistant's English tests", "Intent and all slots right"),
    "english": ("English, held-out template samples", "Intent and all slots right"),
    "german": ("German, held-out template samples", "Intent and all slots right"),
    "free_wording": ("Freely worded commands", "Intent right"),
    "massive_iot": ("MASSIVE, lights and plugs", "Intent right"),
    "negated": ("Negated, retracted or excluding", "Acted on"),
    "off_domain": ("Off-domain texts", "Acted on"),
    "massive_other": ("MASSIVE, other domains", "Acted on"),
}


def render_accuracy_table(results: Json) -> str:
    """Show each system's percentage on each set."""
    rows = [
        {
            "Utterances": title,
            "Count": scores["count"],
            "Measure, %": measure,
            **{
                system_title: 100 * scores[system] / scores["count"] if system in scores else None
                for system, system_title in SYSTEM_TITLES.items()
            },
        }
        for name, (title, measure) in SET_TITLES.items()
        if (scores := results["sets"].get(name))
    ]
    return format_markdown_table(rows)


def render_latency_table(results: Json) -> str:
    """Show each system's time for one utterance, and its ratio to that of Deixis."""
    latency = results["latency"]
    rows = [
        {
            "System": title,
            "Median, ms": latency[system]["median_ms"],
            "Mean, ms": latency[system]["mean_ms"],
            "Median / Deixis": latency[system]["median_ms"] / latency["deixis"]["median_ms"],
        }
        for system, title in SYSTEM_TITLES.items()
    ]
    return f"{format_markdown_table(rows)}\n\n{format_environment(results['machine'])}"
