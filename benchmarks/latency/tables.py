"""latency.json as Markdown tables, and as the panels of docs/latency.png.

A row of latency.json also holds the exact match of the timed bundle, which need not be the bundle that the accuracy
benchmark scored. Only differences between those scores are rendered, so accuracy.json is the one source of accuracy.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from statistics import mean
from typing import TYPE_CHECKING

from benchmarks.latency.system_ids import (
    DEFAULT,
    ENCODER_ONLY,
    PRESETS,
    PUBLISHED_EXACT_MATCH,
    SystemId,
    build_deixis_id,
)
from benchmarks.stored_results import CORPUS_TITLES, Json, collect_seed_values, format_environment, load_results
from deixis.bench.report import build_stage_cells
from deixis.core.table import Cell, format_markdown_table

if TYPE_CHECKING:
    from deixis.bench.plot import Point

COMPARISON_KEY = "race"  # the stored key of the section in which every system is timed


def index_rows(rows: Iterable[Json]) -> dict[SystemId, Json]:
    """Key the rows of one section by system, precision, beam and paraphrase mode."""
    return {_read_system_id(row): row for row in rows}


def render_environment_list(latency: Json) -> str:
    """List each distinct hardware and set of library versions, after the corpora that were timed with it."""
    titles_by_environment = defaultdict(list)
    for title, corpus_results in _iterate_corpora(latency):
        titles_by_environment[format_environment(corpus_results["machine"])].append(title)
    return "\n".join(f"- {'; '.join(titles)}: {environment}" for environment, titles in titles_by_environment.items())


def render_comparison_table(latency: Json) -> str:
    """Show p50 and p95 of every system. Its sample is too small for p99."""
    return _render_percentile_table(latency, COMPARISON_KEY, (50, 95))


def render_tail_table(latency: Json) -> str:
    """Show p50, p95 and p99 of the presets on the larger sample."""
    return _render_percentile_table(latency, "tails", (50, 95, 99))


def render_length_table(latency: Json) -> str:
    """Show the median latency at each fixed word count."""
    return format_markdown_table(_pivot_rows(latency, "lengths", lambda row: row["p50_ms"]))


def render_throughput_table(latency: Json) -> str:
    """Show the utterances per second of one large batch."""
    return format_markdown_table(_pivot_rows(latency, "throughput", lambda row: round(row["per_second"])))


def render_stage_table(latency: Json) -> str:
    """Show the mean time in each stage and the mean number of decoder calls."""
    return format_markdown_table(
        [
            {"Data": title, **_build_system_cells(row), **build_stage_cells(row), "Decoder calls": row["decoder_calls"]}
            for title, corpus_results in _iterate_corpora(latency)
            for row in corpus_results["stages"]
        ]
    )


def render_option_table(latency: Json) -> str:
    """Show how one changed option moves the exact match of a timed bundle, in points."""

    def format_change(row: Json, baseline: Json | None) -> Cell:
        if baseline is None or baseline is row or row["exact_match"] is None:
            return None
        return f"{row['exact_match'] - baseline['exact_match']:+z.2f}"

    table: dict[SystemId, dict[str, Cell]] = {}
    for title, corpus_results in _iterate_corpora(latency):
        rows = index_rows(corpus_results[COMPARISON_KEY])
        for system_id, row in rows.items():
            if change := format_change(row, rows.get(DEFAULT._replace(system=system_id.system))):
                table.setdefault(system_id, _build_system_cells(row))[title] = change
    return format_markdown_table(list(table.values()))


def render_soak_table(latency: Json) -> str:
    """Show the peak memory of each soak test at its first, middle and last sample."""
    return format_markdown_table(
        [
            {
                "Bundle": f"`{name}`",
                **{
                    f"MB at {sample['lines']:,} lines": f"{sample['peak_memory_mb']:.1f}"
                    for sample in (samples[0], samples[(len(samples) - 1) // 2], samples[-1])
                },
            }
            for name, samples in latency["soaks"].items()
        ]
    )


def build_plot_panels(latency: Json, accuracy: Json | None = None) -> dict[str, list[Point]]:
    """Return one plot panel for each scored corpus, with one point for each system at its default options.

    A preset's exact match is the mean over seeds in `accuracy`, which defaults to the stored accuracy.json.
    """
    from deixis.bench.plot import Point  # imports matplotlib, which the tables do not need

    accuracy = load_results("accuracy") if accuracy is None else accuracy
    preset_by_system = {build_deixis_id(preset): preset for preset in PRESETS}

    def build_point(corpus: str, system_id: SystemId, p50_ms: float) -> Point:
        if system_id in PUBLISHED_EXACT_MATCH:
            return Point(
                f"{system_id.system} (published accuracy)", p50_ms, PUBLISHED_EXACT_MATCH[system_id].get(corpus), True
            )
        preset = preset_by_system.get(system_id)
        scores = collect_seed_values(accuracy, corpus, preset, "exact_match") if preset else []
        return Point(system_id.system, p50_ms, mean(scores) if scores else None)

    def is_plotted(system_id: SystemId) -> bool:
        is_peer = system_id.paraphrase is None and system_id != ENCODER_ONLY
        return system_id in preset_by_system or (is_peer and system_id.beam != 1)

    points_by_title = {}
    for corpus, title in CORPUS_TITLES.items():
        rows = index_rows(latency["corpora"].get(corpus, {}).get(COMPARISON_KEY, ()))
        points = [build_point(corpus, key, row["p50_ms"]) for key, row in rows.items() if is_plotted(key)]
        if any(point.exact_match is not None for point in points):
            points_by_title[title] = points
    return points_by_title


def _iterate_corpora(latency: Json) -> Iterator[tuple[str, Json]]:
    """Yield the title and the results of each timed corpus, in the order of `CORPUS_TITLES`."""
    corpora = latency["corpora"]
    return ((title, corpora[corpus]) for corpus, title in CORPUS_TITLES.items() if corpus in corpora)


def _read_system_id(row: Json) -> SystemId:
    return SystemId._make(row[field] for field in SystemId._fields)


def _build_system_cells(row: Json) -> dict[str, Cell]:
    mode = "" if row["paraphrase"] in (None, "off") else f", `paraphrase={row['paraphrase']}`"
    return {"System": row["system"] + mode, "Precision": row["precision"], "Beam": row["beam"]}


def _pivot_rows(latency: Json, section: str, format_cell: Callable[[Json], Cell]) -> list[dict[str, Cell]]:
    """Return a row for each system and word count in `section`, with a column for each corpus."""
    table: dict[tuple[SystemId, int | None], dict[str, Cell]] = {}
    empty_cells = dict.fromkeys(CORPUS_TITLES.values())  # fixes the column order
    for title, corpus_results in _iterate_corpora(latency):
        for row in corpus_results.get(section, ()):
            key_cells = {"Words": row.get("words"), **_build_system_cells(row)}
            table.setdefault((_read_system_id(row), row.get("words")), key_cells | empty_cells)[title] = format_cell(
                row
            )
    return sorted(table.values(), key=lambda cells: (cells["Words"], _rank_system(str(cells["System"]))))


def _rank_system(name: str) -> tuple[bool, str]:
    """Return a sort key that puts Deixis first."""
    return not name.startswith("Deixis"), name.casefold()


def _render_percentile_table(latency: Json, section: str, percentiles: tuple[int, ...]) -> str:
    def format_percentiles(row: Json) -> str:
        return " / ".join(f"{row[f'p{percentile}_ms']:.2f}" for percentile in percentiles)

    counts = {title: f"{results[section][0]['utterances']:,}" for title, results in _iterate_corpora(latency)}
    count_row: dict[str, Cell] = {"System": "Utterances timed", **counts}
    return format_markdown_table([*_pivot_rows(latency, section, format_percentiles), count_row])
