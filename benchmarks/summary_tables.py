"""The tables of docs/results.md and of the top-level README, which combine several results files."""

from collections.abc import Iterator
from statistics import mean
from typing import NamedTuple

from benchmarks.accuracy.tables import BUILT_IN, COMPARED_CORPORA, COMPARED_PRESETS
from benchmarks.latency.system_ids import (
    CT2_PAPER,
    PUBLISHED_EXACT_MATCH,
    TAGGER,
    SystemId,
    build_ct2_id,
    build_deixis_id,
)
from benchmarks.latency.tables import COMPARISON_KEY, index_rows
from benchmarks.paraphrase.tables import SIZES, collect_scores, select_runs
from benchmarks.stored_results import CORPUS_TITLES, Json, collect_seed_values, format_mean
from deixis.core.table import Cell, format_markdown_table

ACCURACY_TITLES = {corpus: CORPUS_TITLES[corpus] for corpus in ("topv2", *COMPARED_CORPORA, "snips70")}
PUBLISHED_TITLES = {CT2_PAPER: "Seq2Seq-Ptr with RoBERTa, published", TAGGER: "JointBERT, published"}


class TimedModel(NamedTuple):
    """One bundle's results in latency.json and in accuracy.json."""

    title: str
    corpus: str
    preset: str
    rows: dict[SystemId, Json]  # of every system that was timed on `corpus`
    footprint: Json
    exact_matches: list[float]  # one for each seed
    size_mb: float

    @property
    def p50_ms(self) -> float:
        """The median latency with default options."""
        return float(self.rows[build_deixis_id(self.preset)]["p50_ms"])

    def format_speedup(self, peer: SystemId, decimals: int = 0) -> str:
        """Format the ratio of the median latency of `peer` to that of this model."""
        return f"{self.rows[peer]['p50_ms'] / self.p50_ms:.{decimals}f}x"


def render_headline_table(accuracy: Json, latency: Json) -> str:
    """Show size, exact match and latency side by side, for the top-level README."""
    return format_markdown_table(
        [
            {
                "Model": model.title,
                "Data": CORPUS_TITLES[model.corpus],
                "Size": f"{model.size_mb:.1f} MB",
                "Exact match": mean(model.exact_matches),
                "Published": PUBLISHED_EXACT_MATCH[CT2_PAPER].get(model.corpus),
                "Median time": f"{model.p50_ms:.2f} ms",
                "Speed-up": model.format_speedup(CT2_PAPER),
            }
            for model in _iterate_timed_models(accuracy, latency)
            if model.corpus in ACCURACY_TITLES
        ]
    )


def render_accuracy_table(accuracy: Json) -> str:
    """Show the test exact match of the built-in model and each preset, then the published figures."""
    rows: list[dict[str, Cell]] = []
    for preset in (BUILT_IN, *COMPARED_PRESETS):
        row: dict[str, Cell] = {"Model": _format_model_title(preset)}
        for corpus, title in ACCURACY_TITLES.items():
            scores = collect_seed_values(accuracy, corpus, preset, "exact_match")
            row[title] = format_mean(scores) if scores else None
        rows.append(row)
    for system_id, title in PUBLISHED_TITLES.items():
        published = {
            CORPUS_TITLES[corpus]: f"{score:.2f}" for corpus, score in PUBLISHED_EXACT_MATCH[system_id].items()
        }
        rows.append({"Model": title, **published})
    return format_markdown_table(rows)


def render_speed_table(accuracy: Json, latency: Json) -> str:
    """Show the latency, size, memory and cold start of every timed bundle."""
    return format_markdown_table(
        [
            {
                "Model": model.title,
                "Data": CORPUS_TITLES[model.corpus],
                "Median ms": model.p50_ms,
                "Speed-up, paper's size": model.format_speedup(CT2_PAPER),
                "Speed-up, same size": model.format_speedup(build_ct2_id(model.preset), decimals=1),
                "Size, MB": f"{model.size_mb:.1f}",
                "Peak memory, MB": model.footprint["peak_memory_mb"] and round(model.footprint["peak_memory_mb"]),
                "Cold start ms": round(model.footprint["cold_start_ms"]),
                "Imports alone ms": round(model.footprint["imports_ms"]),
            }
            for model in _iterate_timed_models(accuracy, latency)
        ]
    )


def render_training_table(accuracy: Json) -> str:
    """Show each preset's mean CPU minutes on each corpus, and its highest peak memory on any."""
    rows = []
    for preset in COMPARED_PRESETS:
        row: dict[str, Cell] = {"Preset": f"`{preset}`"}
        peaks = []
        for corpus in COMPARED_CORPORA:
            minutes = collect_seed_values(accuracy, corpus, preset, "cpu_minutes")
            row[CORPUS_TITLES[corpus]] = f"{mean(minutes):.1f}" if minutes else None
            peaks += collect_seed_values(accuracy, corpus, preset, "peak_mb")
        if peaks:
            rows.append(row | {"Highest peak memory, MiB": max(peaks)})
    return format_markdown_table(rows)


def render_feature_list(entities: Json, paraphrase: Json, server: Json, embedding: Json) -> str:
    """Summarize each feature's benchmark in one list item, which links to its method."""
    runs = select_runs(paraphrase, "default", SIZES[0])

    def format_exact_match_change(set_name: str) -> str:
        before, after = (mean(collect_scores(runs, set_name, mode, "exact_match")) for mode in ("off", "auto"))
        return f"from {before:.1f} to {after:.1f}"

    long_list, topv2_run = entities["long_list"], embedding["topv2"]
    summaries = {
        "Entities": (
            f"`entities=` removes {entities['unseen_values']['percent_of_unseen_errors_removed']:.0f}% of the errors "
            f"on SNIPS-70's test slots whose value is unseen in training. A list of {long_list['values']:,} values "
            f"adds up to {max(form['percent_added'] for form in long_list['latency'].values()):.0f}% to a parse."
        ),
        "Paraphrasing": (
            f"with `default` trained on {SIZES[0]} ATIS examples, `auto` moves exact match "
            f"{format_exact_match_change('misspellings')} on misspelled test utterances, "
            f"{format_exact_match_change('test')} on clean ones and "
            f"{format_exact_match_change('synonyms')} on those with synonyms."
        ),
        "Server": (
            f"HTTP over loopback adds {server['median_latency']['added_ms']:.2f} ms to the built-in model's median on "
            f"{server['utterances']:,} TOPv2 test utterances, the Python client included."
        ),
        "Embedding": (
            f"the built-in model as a single file in C gives Python's greedy frame on {topv2_run['same_frames']:,} of "
            f"{topv2_run['utterances']:,} TOPv2 test utterances, "
            f"in {topv2_run['median_ratio']:.2f} times its median time."
        ),
    }
    return "\n".join(f"- [{name}](../benchmarks/README.md#{name.lower()}): {text}" for name, text in summaries.items())


def _format_model_title(preset: str) -> str:
    return "Built-in" if preset == BUILT_IN else f"`{preset}`"


def _iterate_timed_models(accuracy: Json, latency: Json) -> Iterator[TimedModel]:
    """Yield each bundle that both files hold: the built-in model, then `default`, then the other presets."""
    for preset in dict.fromkeys(("default", *COMPARED_PRESETS)):
        for corpus in CORPUS_TITLES:
            corpus_results = latency["corpora"].get(corpus, {})
            # The latency benchmark times the built-in model under the name `topv2-default`.
            scored_preset = BUILT_IN if (corpus, preset) == ("topv2", "default") else preset
            exact_matches = collect_seed_values(accuracy, corpus, scored_preset, "exact_match")
            if exact_matches and preset in corpus_results.get("footprints", ()):
                yield TimedModel(
                    title=_format_model_title(scored_preset),
                    corpus=corpus,
                    preset=preset,
                    rows=index_rows(corpus_results[COMPARISON_KEY]),
                    footprint=corpus_results["footprints"][preset],
                    exact_matches=exact_matches,
                    size_mb=mean(collect_seed_values(accuracy, corpus, scored_preset, "megabytes")),
                )
