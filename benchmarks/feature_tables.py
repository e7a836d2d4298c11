"""The results of the single-module benchmarks as Markdown tables."""

from collections.abc import Sequence

from benchmarks.stored_results import Json, format_environment, format_versions
from deixis.core.table import format_markdown_table

# The titles of stored keys, in row order.
ENTITY_FORM_TITLES = {
    "no_list": "No list",
    "at_load": "At load",
    "per_call_lexicon": "In each call, as a `Lexicon`",
    "per_call_tuple": "In each call, as a tuple",
    "per_call_list": "In each call, as a list",
}
EMBEDDING_DATASET_TITLES = {
    "topv2": "TOPv2",
    "massive_de": "MASSIVE, German",
    "massive_zh": "MASSIVE, Chinese",
    "home_assistant": "Home Assistant, English",
}
BOT_PARSER_TITLES = {"diet": "DIET", "deixis": "Deixis"}
FILE_FORMAT_TITLES = {
    "rows.jsonl": "JSON Lines",
    "marks.csv": "CSV with inline annotations",
    "trees.tsv": "TOP trees",
    "rasa.yml": "Rasa YAML",
}


def render_entity_accuracy_table(entities: Json) -> str:
    """Show the slot errors without and with the unseen test values, and the gain in exact match.

    The absolute exact match is omitted: accuracy.json holds the one figure for SNIPS-70.
    """
    without_values, with_values = (entities["unseen_values"][key] for key in ("without", "with"))
    rows = [
        {
            "Slot values": title,
            "Slots": without_values[f"{kind}_slots"],
            "Errors without `entities=`": without_values[f"{kind}_errors"],
            "Errors with it": with_values[f"{kind}_errors"],
        }
        for kind, title in {"unseen": "Unseen in training", "seen": "Seen in training"}.items()
    ]
    gain = with_values["exact_match"] - without_values["exact_match"]
    summary = f"Exact match on the {entities['utterances']:,} utterances changes by {gain:+.2f} points."
    return f"{format_markdown_table(rows)}\n\n{summary}"


def render_entity_latency_table(entities: Json) -> str:
    """Show the median parse time with a long value list in each form, then the cost of indexing that list."""
    long_list = entities["long_list"]
    latency, indexing = long_list["latency"], long_list["building"]
    rows = [
        {"List": title, "Median ms": latency[form]["median_ms"], "Added, %": round(latency[form]["percent_added"])}
        for form, title in ENTITY_FORM_TITLES.items()
    ]
    summary = (
        f"Indexing the {long_list['values']:,} values takes {indexing['seconds']:.1f} s and "
        f"{indexing['megabytes']:.0f} MB. {_format_environment(entities)}"
    )
    return f"{format_markdown_table(rows)}\n\n{summary}"


def render_server_table(server: Json) -> str:
    """Show the median latency in process and over HTTP, and the outcome of the load test."""
    latency, load = server["median_latency"], server["load"]
    row = {
        "In process, ms": latency["in_process_ms"],
        "Over HTTP, ms": latency["over_http_ms"],
        "Clients": load["clients"],
        "Seconds": round(load["seconds"]),
        "Correct responses": load["right"],
        "Incorrect responses": load["wrong"],
        "Errors": load["errors"],
    }
    return f"{format_markdown_table([row])}\n\n{_format_environment(server)}"


def render_worst_case_table(worst_case: Json) -> str:
    """Show the costliest text for each set of options, and the median latency beside each kind of costly request."""
    tables = [format_markdown_table(worst_case[key]) for key in ("parses", "server")]
    return "\n\n".join([*tables, format_environment(worst_case["machine"])])


def render_embedding_table(embedding: Json) -> str:
    """Show the C example's agreement with Python, its latency and its memory, for each stored dataset."""
    runs = {title: embedding[name] for name, title in EMBEDDING_DATASET_TITLES.items() if name in embedding}
    rows = [
        {
            "Dataset": title,
            "Same parse": f"{run['same_frames']:,} of {run['utterances']:,}",
            "C p50 ms": run["c_ms"]["median"],
            "Python p50 ms": run["python_ms"]["median"],
            "C p99 ms": run["c_ms"]["p99"],
            "Python p99 ms": run["python_ms"]["p99"],
            "File, MB": run["single_file_mb"],
            "C peak memory, MB": f"{run['c_peak_resident_mb']:.1f}",
        }
        for title, run in runs.items()
    ]
    environments = dict.fromkeys(
        f"{run['processor']}; {format_versions({name: run[name] for name in ('python', 'onnxruntime')})}."
        for run in runs.values()
    )
    return f"{format_markdown_table(rows)}\n\n{' '.join(environments)}"


def render_bot_table(bots: Json) -> str:
    """Show the scores of DIET and Deixis on each Rasa bot."""
    return format_markdown_table(
        [
            {
                "Bot": bot,
                "Train / test": f"{results['train_examples']} / {results['test_examples']}",
                "Parser": title,
                "Intent accuracy": results[parser]["intent_accuracy"],
                "Entity F1": results[parser]["entity_f1"],
                "Exact match": results[parser]["exact_match"],
            }
            for bot, results in bots.items()
            for parser, title in BOT_PARSER_TITLES.items()
            if parser in results
        ]
    )


def render_loading_table(loading: Json) -> str:
    """Show the CPU seconds to load each generated file, then those for TOPv2, the largest public corpus."""
    rows = [
        {"Format": title} | {f"{load['examples']:,} rows": load["seconds"] for load in loading["generated"][filename]}
        for filename, title in FILE_FORMAT_TITLES.items()
    ]
    topv2 = loading["public"]["topv2"]
    summary = (
        f"All {topv2['examples']:,} examples of TOPv2 load in {topv2['seconds']:.1f} s. Python {loading['python']}."
    )
    return f"{format_markdown_table(rows)}\n\n{summary}"


def render_encoder_check_table(comparisons: Sequence[Json]) -> str:
    """Show the largest difference between the two exports of each encoder, beside its largest output."""
    return format_markdown_table(
        [
            {
                "Encoder": f"`{comparison['encoder']}`",
                "Utterances": comparison["utterances"],
                "Largest output": comparison["largest_state"],
                "Largest difference": f"{comparison['largest_difference']:.0e}",
            }
            for comparison in comparisons
        ]
    )


def _format_environment(results: Json) -> str:
    return f"{results['machine']}; {format_versions(results['versions'])}."


def render_throughput_table(results: Json) -> str:
    """Render the time outside the network, followed by the cold start and the environment."""
    return (
        f"{format_markdown_table(results['rows'])}\n\n"
        f"The batches have {results['utterances']:,} utterances. The cold start is {results['cold_start_ratio']:.2f} "
        f"times that of importing onnxruntime and tokenizers.\n{format_environment(results['machine'])}."
    )
