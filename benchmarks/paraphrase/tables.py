"""paraphrase.json as Markdown tables."""

from collections.abc import Mapping, Sequence

from benchmarks.paraphrase.paper_method import GENERATOR_BY_PAPER_NAME
from benchmarks.stored_results import CORPUS_TITLES, Json, format_environment, format_mean
from deixis.core.table import Cell, format_markdown_table
from deixis.paraphrase import Policy

SIZES = (500, 1500, 4478)  # numbers of ATIS training examples
PAPER_PRESET = "paper-birnn"
SET_TITLES = {"test": "Test", "log": "Synthetic log", "noisy": "Noisy"}
PARSER_TITLES = {PAPER_PRESET: "BiRNN", "rasa": "Rasa"}
MODES = ("lm", "seq2seq", "nearest", "auto")
# By metric, evaluation set and parser, from Ray, Shen and Jin 2018, at 500, 1,500 and 4,500 examples.
# Their log is not public, and their Rasa pipeline was an SVM.
PUBLISHED_SCORES: dict[tuple[str, str, str], dict[str, tuple[float, ...]]] = {
    ("intent_accuracy", "test", PAPER_PRESET): {
        "off": (87.95, 93.06, 96.47),
        "A": (88.63, 93.39, 96.52),
        "B": (88.16, 93.10, 96.58),
    },
    ("slot_f1", "test", PAPER_PRESET): {
        "off": (79.96, 88.57, 92.02),
        "A": (80.01, 88.62, 92.02),
        "B": (79.83, 88.44, 91.98),
    },
    ("intent_accuracy", "log", PAPER_PRESET): {"off": (80.49, 82.22), "A": (83.25, 83.31), "B": (82.41, 82.51)},
    ("intent_accuracy", "test", "rasa"): {"off": (83.70,), "B": (84.64,)},
    ("intent_accuracy", "log", "rasa"): {"off": (77.60,), "B": (79.66,)},
}
# By stored key: what is timed, and its baseline.
TIMING_TITLES = {
    "confident": ("`lm`, above the gate", "`off`"),
    "unsure": ("`lm`, below the gate", "`off`"),
    "eager_fill": ("Infilling in torch eager", "onnxruntime"),
}


def render_intent_table(paraphrase: Json) -> str:
    """Show the BiRNN's intent accuracy and each mode's gain, beside the published figures."""
    return _render_gain_table(paraphrase, "intent_accuracy", PAPER_PRESET)


def render_slot_table(paraphrase: Json) -> str:
    """Show the BiRNN's slot F1 and each mode's gain, beside the published figures."""
    return _render_gain_table(paraphrase, "slot_f1", PAPER_PRESET)


def render_rasa_table(paraphrase: Json) -> str:
    """Show Rasa's intent accuracy and each mode's gain, beside the published figures."""
    return _render_gain_table(paraphrase, "intent_accuracy", "rasa")


def render_pointer_table(paraphrase: Json) -> str:
    """Show the pointer parser's exact match and each mode's gain on every set, then the policy that `auto` chose."""
    runs = select_runs(paraphrase, "default", SIZES[0])
    rows = [
        {
            "Set": (SET_TITLES | {"noisy": "Noisy: all"}).get(set_name, f"Noisy: {set_name}"),
            "Utterances": set_results["examples"],
            **{f"`{mode}`": _format_score(runs, set_name, mode, "exact_match") for mode in ("off", *MODES)},
        }
        for set_name, set_results in runs[0]["sets"].items()
    ]
    policies = [f"With seed {run['seed']}, `auto` chose {_format_policy(run['auto']['policy'])}." for run in runs]
    return "\n".join([format_markdown_table(rows), "", *policies])


def render_timing_table(paraphrase: Json) -> str:
    """Show the cost of the `lm` mode and of infilling in torch, then the environment of the measurement."""
    timings = paraphrase["timing"]
    rows = [
        {
            "Model": f"`{timing['preset']}` on {timing['examples']:,} of {CORPUS_TITLES.get(corpus, corpus)}",
            "Timed": timed_title,
            "Baseline": baseline_title,
            "Utterances": timing[key]["utterances"],
            "ms": timing[key]["ms"],
            "Baseline ms": timing[key]["baseline_ms"],
            "Ratio": timing[key]["ratio"],
        }
        for corpus, timing in timings.items()
        for key, (timed_title, baseline_title) in TIMING_TITLES.items()
    ]
    environments = dict.fromkeys(f"{format_environment(timing['machine'])}." for timing in timings.values())
    return "\n".join([format_markdown_table(rows), "", *environments])


def select_runs(paraphrase: Json, parser: str, size: int) -> list[Json]:
    """Return the run of each seed of `parser` on `size` training examples."""
    return [run for run in paraphrase["runs"].values() if (run["base"], run["size"]) == (parser, size)]


def collect_scores(runs: Sequence[Json], set_name: str, mode: str, metric: str) -> list[float]:
    """Return one score for each of `runs`, in their order."""
    return [run["sets"][set_name][mode][metric] for run in runs]


def _render_gain_table(paraphrase: Json, metric: str, parser: str) -> str:
    rows = []
    for set_name, set_title in SET_TITLES.items():
        published = PUBLISHED_SCORES.get((metric, set_name, parser), {})
        for mode in ("off", *GENERATOR_BY_PAPER_NAME, *MODES):
            cells: dict[str, Cell] = {}
            for index, size in enumerate(SIZES):
                if not (runs := select_runs(paraphrase, parser, size)):
                    continue
                runs = [run for run in runs if mode in run["sets"].get(set_name, ())]
                cells[f"{size:,}"] = _format_score(runs, set_name, mode, metric) if runs else None
                cells[f"Paper, {round(size, -2):,}"] = _format_published_score(published, mode, index)
            if any(cells.values()):
                is_baseline = mode == "off"
                parser_title = PARSER_TITLES[parser] if is_baseline else f"with {_format_mode(mode)}"
                rows.append({"Set": set_title if is_baseline else "", "Parser": parser_title, **cells})
    return format_markdown_table(rows)


def _format_mode(mode: str) -> str:
    return f"generator {mode}" if mode in GENERATOR_BY_PAPER_NAME else f"`{mode}`"


def _format_score(runs: Sequence[Json], set_name: str, mode: str, metric: str) -> str:
    """Format the score itself for the mode `off`, and for any other mode its gain over `off`, paired by seed."""
    baselines = collect_scores(runs, set_name, "off", metric)
    if mode == "off":
        return format_mean(baselines)
    scores = collect_scores(runs, set_name, mode, metric)
    return format_mean([score - baseline for score, baseline in zip(scores, baselines, strict=True)], signed=True)


def _format_published_score(published: Mapping[str, Sequence[float]], mode: str, size_index: int) -> str | None:
    if size_index >= len(published.get(mode, ())):
        return None
    score = published[mode][size_index]
    return f"{score:.2f}" if mode == "off" else f"{score - published['off'][size_index]:+.2f}"


def _format_policy(fields: Json | None) -> str:
    def format_stage(stage: Policy) -> str:
        rule = "vote" if stage.margin is None else f"margin {stage.margin:g}"
        score_name = "confidence" if stage.calibrated else "gate score"
        return f"`{stage.generator}` ({score_name} below {stage.gate:g}, {rule})"

    return ", then ".join(map(format_stage, Policy.from_dict(dict(fields)).stages)) if fields else "`off`"
