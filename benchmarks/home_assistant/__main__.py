"""Score a model of Home Assistant's templates beside hassil, and hassil with gazetteer-matcher.

DATA is the directory of public datasets. BUNDLE is the result of `deixis train DATA/home_assistant`.
The results go to benchmarks/results/home_assistant.json, unless --split dev is given.
"""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from statistics import mean, median

import click

import deixis
from benchmarks.corpora import SOURCES
from benchmarks.home_assistant import cases as case_sets
from benchmarks.home_assistant.cases import Case
from benchmarks.home_assistant.systems import Command, System, add_gazetteer_matcher, create_deixis, create_hassil
from benchmarks.home_assistant.tables import render_accuracy_table, render_latency_table
from benchmarks.paths import EXISTING_DIRECTORY, RESULTS_DIRECTORY, write_results
from deixis.bench.machine import describe_machine
from deixis.formats import Split
from deixis.metrics.value_references import matches_value

RESULTS_PATH = RESULTS_DIRECTORY / "home_assistant.json"
NAME_COUNT = 1000
TIMED_COUNT = 300


def is_correct(case: Case, commands: Sequence[Command]) -> bool:
    """Return whether `commands` is empty for a case without an intent, and otherwise is the expected one."""
    if case.intent is None or len(commands) != 1:
        return case.intent is None and not commands
    [(intent, slots)] = commands
    if case.slots is None or intent != case.intent:
        return intent == case.intent
    return slots.keys() == case.slots.keys() and all(matches_value(slots[name], case.slots[name]) for name in slots)


def find_failures(cases: Sequence[Case], system: System) -> Iterator[str]:
    """Yield a description of each wrong result."""
    for home, group in groupby(cases, lambda case: case.home):
        recognize = system(home)
        for case in group:
            if not is_correct(case, commands := recognize(case.text)):
                yield f"{case.text!r}: expected {case.intent} {case.slots or ''}; got {[*map(tuple, commands)]}"


def score_set(cases: Sequence[Case], systems: Mapping[str, System], should_list_failures: bool) -> dict[str, int]:
    """Return each system's count of right results or, for a set without intents, of texts that it acts on."""
    scores = {"count": len(cases)}
    for name, system in systems.items():
        failures = list(find_failures(cases, system))
        scores[name] = len(cases) - len(failures) if any(case.intent for case in cases) else len(failures)
        if should_list_failures and name == "deixis":
            click.echo("\n".join([*failures, ""]))
    return scores


def measure_latency(cases: Sequence[Case], systems: Mapping[str, System]) -> dict[str, dict[str, float]]:
    """Time the systems in turn on each text, after a warm-up pass, in one home of `NAME_COUNT` devices."""
    merged_home: dict[str, dict[str, None]] = defaultdict(dict)
    for case in cases:
        for key, names in case.home.items():
            merged_home[key] |= dict.fromkeys(names)
    home = case_sets.enlarge_home({key: list(names) for key, names in merged_home.items()}, NAME_COUNT)
    recognizers = {name: system(home) for name, system in systems.items()}
    texts = [case.text for case in cases[:: max(1, len(cases) // TIMED_COUNT)]]
    durations = defaultdict(list)
    for text in texts * 2:
        for name, recognize in recognizers.items():
            start_time = time.process_time()
            recognize(text)
            durations[name].append(1000 * (time.process_time() - start_time))
    return {
        name: {"median_ms": median(times[len(texts) :]), "mean_ms": mean(times[len(texts) :])}
        for name, times in durations.items()
    }


@click.command(help=__doc__)
@click.argument("data_directory", metavar="DATA", type=EXISTING_DIRECTORY)
@click.argument("bundle", type=EXISTING_DIRECTORY)
@click.option("--german", "german_bundle", type=EXISTING_DIRECTORY, help="A model of the package's de.json.")
@click.option(
    "--split",
    type=click.Choice(["test", "dev"]),
    default="test",
    help="dev scores only Deixis, on MASSIVE's dev split, and on template samples in place of Home Assistant's tests.",
)
@click.option("--failures", "should_list_failures", is_flag=True, help="Print each wrong parse of Deixis.")
def main(
    *, data_directory: Path, bundle: Path, german_bundle: Path | None, split: Split, should_list_failures: bool
) -> None:
    """Print the tables, and store the results of a run on the test split."""
    repository, is_test = data_directory / "home_assistant", split == "test"
    systems = {"deixis": create_deixis(deixis.load(bundle, threads=1))}
    if is_test:
        systems["hassil"] = create_hassil("en")
        systems["gazetteer"] = add_gazetteer_matcher(systems["hassil"])
    sets = {
        **({"tests": case_sets.load_tests(repository)} if is_test else {}),
        **({} if is_test else {"english": case_sets.sample_held_out(repository / "sentences")}),
        **case_sets.load_free_wording(),
        **case_sets.load_massive(data_directory / SOURCES["massive_en"], split),
    }
    scores = {name: score_set(cases, systems, should_list_failures) for name, cases in sets.items()}
    if german_bundle:
        german_systems = {"deixis": create_deixis(deixis.load(german_bundle, threads=1))}
        german_systems |= {"hassil": create_hassil("de")} if is_test else {}
        german_cases = case_sets.sample_held_out(case_sets.get_package_path("de"))
        scores["german"] = score_set(german_cases, german_systems, should_list_failures)
    click.echo(render_accuracy_table({"sets": scores}))
    if is_test:
        machine = describe_machine(packages=["hassil", "gazetteer-matcher", "home-assistant-intents"])
        results = {"sets": scores, "latency": measure_latency(sets["tests"], systems), "machine": machine}
        click.echo(f"\n{render_latency_table(results)}")
        write_results(RESULTS_PATH, results)


if __name__ == "__main__":
    main()
