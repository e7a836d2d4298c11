"""`deixis evaluate`: scores a model on labelled data."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import batched, groupby
from pathlib import Path

import click

import deixis
from deixis import formats
from deixis.cli import _options
from deixis.cli._score_tables import format_scores
from deixis.cli._sources import print_sources
from deixis.core.dataset import Example
from deixis.core.errors import DeixisError
from deixis.core.escaping import escape_control_characters
from deixis.core.result import Parse
from deixis.core.storage import write_file_atomically
from deixis.formats.outputs import FileKind, Inputs, check_output_file
from deixis.inference.bundle import BUILT_IN_NAME, BUILT_IN_PATH
from deixis.metrics import compare, score
from deixis.metrics.value_references import remove_positions
from deixis.parsing.parser import Parser
from deixis.parsing.request import Options
from deixis.report import render_report
from deixis.templates.sampling import replace_templates

_BATCH_SIZE = 256  # the number of examples between updates of the progress bar
_TEMPLATE_SEED = 2**32  # differs from the default of `deixis convert`, whose output may have been trained on
_REPORT_HEAD_SIZE = 1024  # in bytes; the title element ends within them


@click.command()
@_options.data_argument
@_options.model_option
@click.option(
    "--baseline",  # a string, because `Path` would convert ./built-in to built-in
    metavar="BUNDLE",
    help=f"List what --model fixes and breaks relative to this bundle. '{BUILT_IN_NAME}' is the built-in model.",
)
@_options.table_format_option
@click.option("--report", "report_path", type=_options.FILE_PATH, help="Also write an HTML report.")
@click.option(
    "--fail-under",
    "min_exact_match",
    type=click.FloatRange(0, 100),
    default=0.0,
    metavar="PERCENT",
    help="Exit with status 1 if exact match is below this value.",
)
@_options.beam_option
@_options.threshold_option
@_options.paraphrase_option
@_options.gate_option
@_options.device_option
@_options.threads_option
def evaluate(
    data: tuple[Path, ...],
    model: Path | None,
    baseline: str | None,
    output_format: str,
    report_path: Path | None,
    min_exact_match: float,
    beam: int,
    threshold: float,
    paraphrase: str,
    gate: float | None,
    device: str,
    threads: int,
) -> None:
    """Score a model on labelled DATA, or on random examples of templates."""
    baseline_path = None if baseline is None else BUILT_IN_PATH if baseline == BUILT_IN_NAME else Path(baseline)
    if report_path:
        report_kind = FileKind("a report of `deixis evaluate`", _is_report_file)
        check_output_file("--report", report_path, report_kind, Inputs(data, [model, baseline_path]))
    dataset = formats.read(*data, split="test", warn_skipped=False)
    print_sources(dataset)
    examples = replace_templates(dataset, seed=_TEMPLATE_SEED).examples
    options = Options(beam=beam, threshold=threshold, paraphrase=paraphrase, gate=gate)
    parser = deixis.load(model, device=device, threads=threads)
    baseline_parses = None
    if baseline_path:
        with _prefix_errors(f"--baseline {baseline}"):
            baseline_parses = _parse_examples(deixis.load(baseline_path, device, threads), examples, options)
    parses = _parse_examples(parser, examples, options)
    scores = score(examples, parses)
    comparison = None if baseline_parses is None else compare(examples, parses, baseline_parses)

    if output_format == "json":
        click.echo(json.dumps(scores.to_dict() | ({"baseline": comparison.to_dict()} if comparison else {})))
    else:
        click.echo("\n".join(map(escape_control_characters, format_scores(scores, comparison))))
    if report_path:
        data_paths = ", ".join(map(str, data))
        title = f"{model or 'The built-in model'} on {data_paths}, beam {beam}, threshold {threshold:g}"
        title += "" if paraphrase == "off" else f", paraphrase {paraphrase}"
        title += f", baseline {baseline}" if comparison else ""
        report = render_report(scores, title, threshold=threshold, comparison=comparison)
        write_file_atomically(report_path, report.encode())
    if (scores.exact_match or 0) < min_exact_match:
        raise click.ClickException(f"exact match {scores.exact_match:g} is below --fail-under {min_exact_match:g}")


def _is_report_file(path: Path) -> bool:
    with path.open("rb") as stream:
        head = stream.read(_REPORT_HEAD_SIZE)
    return head.startswith(b"<!doctype html>") and b"<title>Deixis evaluation</title>" in head


@contextmanager
def _prefix_errors(prefix: str) -> Iterator[None]:
    try:
        yield
    except DeixisError as error:
        raise click.ClickException(escape_control_characters(f"{prefix}: {error}")) from error


def _parse_examples(parser: Parser, examples: Sequence[Example], options: Options) -> list[Parse]:
    """Parse each example with its file's entities, for those slots that the model has."""
    groups = [list(group) for _, group in groupby(examples, lambda example: example.entities)]
    batches = [batch for group in groups for batch in batched(group, _BATCH_SIZE, strict=False)]
    parses = []
    with click.progressbar(batches, file=sys.stderr, hidden=not sys.stderr.isatty()) as progress_bar:
        for batch in progress_bar:
            items = (batch[0].entities or {}).items()
            entities = {key: values for key, values in items if key.partition(".")[0] in parser.slot_names}
            parses += parser.parse_batch(
                [example.text for example in batch], **(options | {"entities": entities or None})
            )
    return [remove_positions(parse, example.frame) for parse, example in zip(parses, examples, strict=True)]
