"""The runs of the accuracy benchmark, and accuracy.json as Markdown tables."""

from benchmarks.runs.training_runs import Run
from benchmarks.stored_results import CORPUS_TITLES, Json, collect_test_runs
from deixis.core.table import Cell, format_markdown_table
from deixis.metrics import SCORE_NAMES

COMPARED_PRESETS = ("tiny", "default", "accurate")
COMPARED_CORPORA = ("top", "snips", "atis")  # those of Rongali et al. 2020
EXTRA_SEEDS = (1, 2)
THRESHOLD = 0.8  # the confidence at or above which the `sure*` fields of a result count a parse
BUILT_IN = "built-in"  # used instead of a preset: the shipped bundle, which is scored but not trained
# From Rongali et al. 2020, by the preset that reproduces each model.
PUBLISHED_EXACT_MATCH = {
    "paper-scratch": {"top": 79.25, "snips": 85.43, "atis": 81.08},
    "paper-bert": {"top": 83.13, "snips": 86.29, "atis": 86.37},
    "paper-roberta": {"top": 86.67, "snips": 87.14, "atis": 87.12},
}

# The paper gives no epoch count. These settings keep each run under 30 CPU minutes.
_SHORTENED_SETTINGS: dict[tuple[str, str], tuple[str, ...]] = {
    ("atis", "paper-scratch"): ("epochs=12",),
    ("atis", "paper-bert"): ("epochs=4", "batch_size=16"),
}
_ABLATION_BASE = Run("snips70", settings=("epochs=50",))  # also the teacher
_ABLATED_SETTINGS = (), ("swap=0",), ("noise=0",), ("hints=0", "combine=0", "nonsense=0")

# Each key is a TABLE argument of `python -m benchmarks.accuracy` and a section of accuracy.json.
RUNS = {
    "presets": [
        *(Run(corpus, preset) for preset in COMPARED_PRESETS for corpus in COMPARED_CORPORA),
        *(Run(corpus, seed=seed) for corpus in ("snips", "atis") for seed in EXTRA_SEEDS),
    ],
    "paper": [
        Run(corpus, preset, settings=_SHORTENED_SETTINGS.get((corpus, preset), ()))
        for corpus in reversed(COMPARED_CORPORA)
        for preset in PUBLISHED_EXACT_MATCH
    ],
    "tasks": [
        *(Run(corpus) for corpus in ("clinc150", "massive_en", "massive_de", "massive_zh")),
        *(Run("snips70", preset, seed) for preset in COMPARED_PRESETS for seed in (0, *EXTRA_SEEDS)),
    ],
    BUILT_IN: [Run("topv2", BUILT_IN)],
    "ablations": [
        *(Run("clinc150", settings=settings) for settings in ((), ("average=0",))),
        *(Run("snips70", settings=settings) for settings in ((), ("epochs=12",), _ABLATION_BASE.settings)),
        *(Run("snips70", settings=(*_ABLATION_BASE.settings, "average=0", *ablated)) for ablated in _ABLATED_SETTINGS),
        Run("snips70", "accurate", settings=("epochs=23",)),
        *(Run("snips70", "tiny", settings=("epochs=35", *settings)) for settings in ((), ("swap=0",))),
        *(Run("snips70", "tiny", teacher=_ABLATION_BASE, logs=logs) for logs in (False, True)),
    ],
    "memory": [Run("topv2x10", settings=("epochs=0.03",))],
}


def render_run_table(accuracy: Json) -> str:
    """List the test scores of every run with default settings."""
    return format_markdown_table(
        [{"Run": f"`{name}`", **_build_result_cells(result)} for name, result in collect_test_runs(accuracy).items()]
    )


def render_paper_table(accuracy: Json) -> str:
    """List the stored runs of the `paper-*` presets, each beside its published exact match."""
    results = accuracy.get("paper", {})
    return format_markdown_table(
        [
            {
                "Run": f"`{run.name}`",
                "Published exact match": PUBLISHED_EXACT_MATCH[run.preset][run.corpus],
                **_build_result_cells(results[run.name]),
                "Peak memory, MiB": results[run.name]["peak_mb"],
            }
            for run in RUNS["paper"]
            if run.name in results
        ]
    )


def render_ablation_table(accuracy: Json) -> str:
    """List the dev scores of the ablations, on clean and on perturbed text."""
    return format_markdown_table(
        [{"Run": f"`{name}`", **_build_result_cells(result)} for name, result in accuracy.get("ablations", {}).items()]
    )


def render_threshold_table(accuracy: Json) -> str:
    """Show the coverage and precision at `THRESHOLD` of one model for each corpus, ordered by intent count."""
    names = {Run(corpus).name for corpus in (*CORPUS_TITLES, "massive_en")} | {run.name for run in RUNS[BUILT_IN]}
    results = {name: result for name, result in collect_test_runs(accuracy).items() if name in names}
    return format_markdown_table(
        [
            {
                "Run": f"`{name}`",
                "Intents": results[name]["intents"],
                "Accepted": results[name]["sure"],
                "Mean confidence": results[name]["sure_confidence"],
                "Exact match of accepted": results[name]["sure_right"],
            }
            for name in sorted(results, key=lambda name: results[name]["intents"])
        ]
    )


def render_data_size_table(accuracy: Json) -> str:
    """Show the cost of training on the smallest corpus and on the largest."""
    results = {name: result for name, result in collect_test_runs(accuracy).items() if name == Run("snips70").name}
    return format_markdown_table(
        [
            {
                "Run": f"`{name}`",
                "CPU minutes": _format_minutes(result.get("cpu_minutes")),
                "Peak memory, MiB": result["peak_mb"],
            }
            for name, result in (results | accuracy.get("memory", {})).items()
        ]
    )


def _build_result_cells(result: Json) -> dict[str, Cell]:
    score_keys = ["exact_match", "intent_accuracy", "slot_f1", "calibration_error"]
    has_out_of_scope = "out_of_scope_recall" in result
    return {
        **{SCORE_NAMES[key]: result.get(key) for key in score_keys},
        **{
            SCORE_NAMES[key]: result[key] if has_out_of_scope else None
            for key in ("in_scope_accuracy", "out_of_scope_recall")
        },
        "Exact match, perturbed": result.get("perturbed"),
        "Size, MB": result["megabytes"],
        "CPU minutes": _format_minutes(result.get("cpu_minutes")),
    }


def _format_minutes(minutes: float | None) -> str | None:
    return None if minutes is None else f"{minutes:.1f}"
