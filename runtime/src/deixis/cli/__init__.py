"""The `deixis` command. The subcommand NAME is the function NAME in the module `deixis.cli.NAME`."""

import importlib
import pkgutil
from typing import Any

import click

from deixis.core.errors import DeixisError


class _LazyGroup(click.Group):
    """Imports only the subcommand that runs, which keeps the cold start of `parse` short."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        """Return the names of this package's public modules, without importing them."""
        return [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Import the subcommand `cmd_name`, or return None if there is no such module."""
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = getattr(importlib.import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        """Run the subcommand, and report a `DeixisError` or `OSError` as one line with exit status 1."""
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click handles this by exiting without a message
        except (DeixisError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_LazyGroup)
@click.version_option(package_name="deixis")
def main() -> None:
    """Parse utterances into nested intents and slots, on the device."""
