"""Entry point of `python -m deixis`."""

from deixis.cli import main

main(prog_name="deixis")
