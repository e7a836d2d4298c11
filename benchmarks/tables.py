"""Regenerate the tables in README.md, benchmarks/README.md and docs/ from the files in benchmarks/results/.

A table is the text between a line `<!-- table:NAME -->` and a line `<!-- /table -->`.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks import assistant_tables, feature_tables, summary_tables
from benchmarks.accuracy import tables as accuracy_tables
from benchmarks.home_assistant import tables as home_assistant_tables
from benchmarks.latency import tables as latency_tables
from benchmarks.paraphrase import tables as paraphrase_tables
from benchmarks.paths import ROOT
from benchmarks.speech import tables as speech_tables
from benchmarks.stored_results import load_results
from deixis.core.table import format_markdown_table

PAGE_PATTERNS = ("README.md", "benchmarks/README.md", "docs/*.md")
NO_RUN_TEXT = "No run is stored."  # replaces a table without rows
TABLE_BLOCK = re.compile(
    r"^(?P<opening><!-- table:(?P<name>\S+) -->\n)(?P<body>.*?)^(?P<closing><!-- /table -->)$", re.DOTALL | re.MULTILINE
)


class Table(NamedTuple):
    """A Markdown renderer, and the results files that are its positional arguments."""

    render: Callable[..., str]
    sources: list[str]  # file names without `.json`


TABLES = {
    "headline": Table(summary_tables.render_headline_table, ["accuracy", "latency"]),
    "summary-accuracy": Table(summary_tables.render_accuracy_table, ["accuracy"]),
    "summary-speed": Table(summary_tables.render_speed_table, ["accuracy", "latency"]),
    "summary-training": Table(summary_tables.render_training_table, ["accuracy"]),
    "summary-features": Table(summary_tables.render_feature_list, ["entities", "paraphrase", "server", "embedding"]),
    "accuracy-runs": Table(accuracy_tables.render_run_table, ["accuracy"]),
    "accuracy-paper": Table(accuracy_tables.render_paper_table, ["accuracy"]),
    "accuracy-threshold": Table(accuracy_tables.render_threshold_table, ["accuracy"]),
    "accuracy-ablations": Table(accuracy_tables.render_ablation_table, ["accuracy"]),
    "accuracy-data-size": Table(accuracy_tables.render_data_size_table, ["accuracy"]),
    "latency-environments": Table(latency_tables.render_environment_list, ["latency"]),
    "latency-comparison": Table(latency_tables.render_comparison_table, ["latency"]),
    "latency-options": Table(latency_tables.render_option_table, ["latency"]),
    "latency-tails": Table(latency_tables.render_tail_table, ["latency"]),
    "latency-stages": Table(latency_tables.render_stage_table, ["latency"]),
    "latency-lengths": Table(latency_tables.render_length_table, ["latency"]),
    "latency-throughput": Table(latency_tables.render_throughput_table, ["latency"]),
    "latency-soaks": Table(latency_tables.render_soak_table, ["latency"]),
    "paraphrase-pointer": Table(paraphrase_tables.render_pointer_table, ["paraphrase"]),
    "paraphrase-intents": Table(paraphrase_tables.render_intent_table, ["paraphrase"]),
    "paraphrase-slots": Table(paraphrase_tables.render_slot_table, ["paraphrase"]),
    "paraphrase-rasa": Table(paraphrase_tables.render_rasa_table, ["paraphrase"]),
    "paraphrase-timing": Table(paraphrase_tables.render_timing_table, ["paraphrase"]),
    "entities-accuracy": Table(feature_tables.render_entity_accuracy_table, ["entities"]),
    "entities-latency": Table(feature_tables.render_entity_latency_table, ["entities"]),
    "speech-kinds": Table(speech_tables.render_kind_table, ["speech"]),
    "speech-rejection": Table(speech_tables.render_rejection_table, ["speech"]),
    "dialogue": Table(assistant_tables.render_dialogue_table, ["dialogue"]),
    "transcripts": Table(assistant_tables.render_transcript_table, ["transcripts"]),
    "typed-values": Table(assistant_tables.render_typed_value_table, ["typed_values"]),
    "extension": Table(assistant_tables.render_extension_table, ["extension"]),
    "home-assistant-accuracy": Table(home_assistant_tables.render_accuracy_table, ["home_assistant"]),
    "home-assistant-latency": Table(home_assistant_tables.render_latency_table, ["home_assistant"]),
    "server": Table(feature_tables.render_server_table, ["server"]),
    "worst-case": Table(feature_tables.render_worst_case_table, ["worst_case"]),
    "embedding": Table(feature_tables.render_embedding_table, ["embedding"]),
    "bots": Table(feature_tables.render_bot_table, ["bots"]),
    "loading": Table(feature_tables.render_loading_table, ["loading"]),
    "encoder-check": Table(feature_tables.render_encoder_check_table, ["encoder_check"]),
    "throughput": Table(feature_tables.render_throughput_table, ["throughput"]),
    "scaling": Table(format_markdown_table, ["scaling"]),
}


def render_page(page: Path, results_directory: Path) -> str:
    """Return the text of `page` with every table regenerated. A table whose results file is missing is unchanged."""

    def render_block(block: re.Match[str]) -> str:
        name = block["name"]
        if name not in TABLES:
            raise click.ClickException(f"{page}: no table {name!r} in TABLES of benchmarks/tables.py")
        if "<!-- table:" in block["body"]:
            raise click.ClickException(f"{page}: table {name!r} has no closing line '<!-- /table -->'")
        try:
            results = [load_results(source, results_directory) for source in TABLES[name].sources]
        except FileNotFoundError as error:
            click.echo(f"{page}: skipped table {name!r}, because {error.filename} is missing", err=True)
            return block[0]
        return f"{block['opening']}{TABLES[name].render(*results) or NO_RUN_TEXT}\n{block['closing']}"

    return TABLE_BLOCK.sub(render_block, page.read_text(encoding="utf-8"))


def draw_latency_plot(results_directory: Path, path: Path) -> None:
    """Plot the stored latency against the stored accuracy. Requires the `plot` extra."""
    from deixis.bench.plot import plot_panels

    latency, accuracy = (load_results(name, results_directory) for name in ("latency", "accuracy"))
    plot_panels(latency_tables.build_plot_panels(latency, accuracy), path)


@click.command(help=__doc__)
@click.option("--check", is_flag=True, help="Write nothing, and fail if a table is out of date.")
@click.option("--plot", "should_plot", is_flag=True, help="Also redraw docs/latency.png. Requires the plot extra.")
@click.option("--root", type=click.Path(exists=True, path_type=Path), default=ROOT, help="The checkout.")
def main(check: bool, should_plot: bool, root: Path) -> None:
    """Rewrite each page under `root` that is out of date, or with `check` fail on the first."""
    if check and should_plot:
        raise click.UsageError("--plot writes docs/latency.png, so it cannot be combined with --check")
    results_directory = root / "benchmarks" / "results"
    for page in (page for pattern in PAGE_PATTERNS for page in sorted(root.glob(pattern))):
        if (text := render_page(page, results_directory)) != page.read_text(encoding="utf-8"):
            if check:
                raise click.ClickException(f"{page} is out of date: run python -m benchmarks.tables")
            page.write_text(text, encoding="utf-8", newline="\n")
            click.echo(f"Rewrote {page}")
    if should_plot:
        draw_latency_plot(results_directory, root / "docs" / "latency.png")


if __name__ == "__main__":
    main()
