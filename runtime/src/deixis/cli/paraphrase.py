"""`deixis paraphrase`: fills the blanks of templates with a bundle's language models."""

import json
from pathlib import Path

import click

import deixis
from deixis.cli import _options
from deixis.core.escaping import escape_control_characters
from deixis.core.limits import MAX_BEAM
from deixis.core.options import DEFAULT_FILL_BEAM, DEFAULT_FILL_COUNT


@click.command()
@click.argument("templates", nargs=-1, required=True, metavar="TEMPLATE...")
@_options.model_option
@click.option(
    "--count",
    type=click.IntRange(1, MAX_BEAM),
    default=DEFAULT_FILL_COUNT,
    show_default=True,
    help="Results per template.",
)
@click.option(
    "--beam", type=click.IntRange(1, MAX_BEAM), default=DEFAULT_FILL_BEAM, show_default=True, help="Beam width."
)
@click.option("--format", "output_format", type=click.Choice(["text", "json"]), default="text", show_default=True)
@_options.device_option
def paraphrase(
    templates: tuple[str, ...], model: Path | None, count: int, beam: int, output_format: str, device: str
) -> None:
    """Fill each <?> in a TEMPLATE with a word, in the style of the model's training data."""
    parser = deixis.load(model, device)
    for template in templates:
        completions = parser.fill(template, count, beam)
        if output_format == "json":
            fills = [{"text": completion.text, "score": round(completion.score, 3)} for completion in completions]
            lines = [json.dumps({"template": template, "fills": fills}, ensure_ascii=False)]
        else:
            lines = [completion.text for completion in completions]
        click.echo("\n".join(map(escape_control_characters, lines)).encode())
