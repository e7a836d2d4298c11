"""Options and arguments that several commands share."""

from pathlib import Path

import click

from deixis.core.limits import MAX_BEAM
from deixis.core.options import DEFAULT_BEAM, DEVICES, PARAPHRASE_MODES

PATH = click.Path(path_type=Path)
FILE_PATH = click.Path(dir_okay=False, path_type=Path)

data_argument = click.argument("data", nargs=-1, required=True, type=PATH)
model_option = click.option(
    "--model", type=PATH, metavar="BUNDLE", help="A trained bundle.  [default: the built-in model]"
)
device_option = click.option("--device", type=click.Choice(DEVICES), default="auto", show_default=True)
threads_option = click.option(
    "--threads", type=click.IntRange(min=1), default=1, show_default=True, help="The number of CPU threads."
)
beam_option = click.option(
    "--beam", type=click.IntRange(1, MAX_BEAM), default=DEFAULT_BEAM, show_default=True, help="Beam width; 1 is greedy."
)
threshold_option = click.option(
    "--threshold", type=click.FloatRange(0, 1), default=0.0, help="Decline parses with a lower confidence."
)
paraphrase_option = click.option(
    "--paraphrase",
    type=click.Choice(PARAPHRASE_MODES),
    default="off",
    show_default=True,
    help="Also parse paraphrases of utterances below --gate.",
)
gate_option = click.option(
    "--gate",
    type=click.FloatRange(0, 1),
    help="Paraphrase utterances that score below this value.  [default: 0.8; for auto, fitted at export]",
)
table_format_option = click.option(
    "--format", "output_format", type=click.Choice(["table", "json"]), default="table", show_default=True
)
