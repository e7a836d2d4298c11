"""Measure the pass rate on spontaneous speech, by kind, and the built-in model's rejection of other domains.

DATA is the directory of public datasets. HOME_BUNDLE is a model trained on examples/home with default options.
The results go to benchmarks/results/speech.json, unless --model, --cases or --split dev is given.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

import click

import deixis
from benchmarks.paths import EXISTING_DIRECTORY, RESULTS_DIRECTORY, write_results
from benchmarks.speech.cases import Case, list_slot_pairs, load_dev_set, load_json_lines
from benchmarks.speech.rejection import is_actionable, load_other_domain_texts, load_own_domain_texts
from benchmarks.speech.tables import render_kind_table, render_rejection_table
from deixis.core.result import Parse
from deixis.formats import Split

RESULTS_PATH = RESULTS_DIRECTORY / "speech.json"


def format_parse(parse: Parse) -> str:
    """Format the text and the result of `parse` on one line."""
    outcome = parse.intent or f"declined ({parse.reason})"
    return f"{parse.text!r} -> {outcome} {parse.confidence:.2f} {list_slot_pairs(parse)}"


def score_cases(cases: list[Case], parsers: Mapping[str, deixis.Parser]) -> tuple[dict[str, Counter[str]], list[str]]:
    """Return the number of cases and of passes by kind, and a description of each failure."""
    counts_by_kind: defaultdict[str, Counter[str]] = defaultdict(Counter)
    failures = []
    for case in cases:
        parse = parsers[case.model].parse(case.text, **case.options)
        violations = case.find_violations(parse)
        counts_by_kind[case.kind].update(cases=1, passed=int(not violations))
        if violations:
            failures.append(f"{case.kind}, {case.model}: {format_parse(parse)} violates {', '.join(violations)}")
    return dict(counts_by_kind), failures


def score_rejection(
    parser: deixis.Parser, data_directory: Path, split: Split
) -> tuple[dict[str, dict[str, int]], list[str]]:
    """Return the outcome counts of each set, and a description of each wrong decision to act or not to act."""
    counts_by_set, failures = {}, []
    for in_domain, load_texts in ((False, load_other_domain_texts), (True, load_own_domain_texts)):
        for name, texts in load_texts(data_directory, split).items():
            parses = parser.parse_batch(texts)
            counts_by_set[name] = {
                "in_domain": in_domain,
                "utterances": len(parses),
                "acted_on": sum(map(is_actionable, parses)),
                "unsupported": sum(parse.frame is not None and not is_actionable(parse) for parse in parses),
            }
            failures += [f"{name}: {format_parse(parse)}" for parse in parses if is_actionable(parse) != in_domain]
    return counts_by_set, failures


@click.command(help=__doc__)
@click.argument("data_directory", metavar="DATA", type=EXISTING_DIRECTORY)
@click.argument("home_bundle", type=EXISTING_DIRECTORY)
@click.option("--model", "bundle", type=EXISTING_DIRECTORY, help="A TOPv2 bundle to use as the built-in model.")
@click.option(
    "--cases",
    "cases_path",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A JSON Lines file to use instead of cases.yml.",
)
@click.option("--split", type=click.Choice(["test", "dev"]), default="test", help="The split of the public datasets.")
@click.option("--failures", "should_list_failures", is_flag=True, help="Print each wrong parse.")
def main(
    *,
    data_directory: Path,
    home_bundle: Path,
    bundle: Path | None,
    cases_path: Path | None,
    split: Split,
    should_list_failures: bool,
) -> None:
    """Print both tables, and store the results of a run with default inputs."""
    try:
        cases = load_json_lines(cases_path) if cases_path else load_dev_set()
    except ValueError as error:
        raise click.ClickException(str(error)) from error
    if not cases:
        raise click.ClickException(f"--cases {cases_path} has no cases")
    parsers = {"builtin": deixis.load(bundle) if bundle else deixis.load(), "home": deixis.load(home_bundle)}
    kinds, case_failures = score_cases(cases, parsers)
    rejection, rejection_failures = score_rejection(parsers["builtin"], data_directory, split)
    if should_list_failures:
        click.echo("\n".join([*case_failures, *rejection_failures, ""]))
    results = {"kinds": kinds, "rejection": rejection}
    click.echo(f"{render_kind_table(results)}\n\n{render_rejection_table(results)}")
    if split == "test" and bundle is None and cases_path is None:
        write_results(RESULTS_PATH, results)


if __name__ == "__main__":
    main()
