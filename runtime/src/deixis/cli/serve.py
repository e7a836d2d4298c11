"""`deixis serve`: runs the HTTP API or the Wyoming server."""

from pathlib import Path

import click
from click.core import ParameterSource

import deixis
from deixis.cli import _options
from deixis.core.errors import OptionError

_HTTP_PARAMETERS = ("host", "port", "allowed_hosts")
_WYOMING_PARAMETERS = ("entities_path", "languages", "satellite_areas")


@click.command()
@_options.model_option
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 selects a free port.")
@click.option(
    "--allow-host",
    "allowed_hosts",
    multiple=True,
    metavar="NAME",
    help="Accept this Host header, such as that of a reverse proxy, besides the loopback names. Repeatable.",
)
@click.option(
    "--wyoming",
    "wyoming_uri",
    metavar="URI",
    help="Serve Home Assistant at tcp://HOST:PORT instead of HTTP. HOST defaults to 127.0.0.1.",
)
@click.option(
    "--entities",
    "entities_path",
    type=_options.PATH,
    metavar="FILE",
    help="With --wyoming: a data file with names and areas. It is reloaded when it changes.",
)
@click.option(
    "--language",
    "languages",
    multiple=True,
    metavar="CODE",
    help="With --wyoming: a language to report. Repeatable.  [default: that of the model's templates]",
)
@click.option(
    "--satellite-area",
    "satellite_areas",
    multiple=True,
    metavar="[ID=]AREA",
    help="With --wyoming: the area of a satellite or device ID, or without ID=, of all others. Repeatable.",
)
@_options.beam_option
@_options.threshold_option
@_options.device_option
@_options.threads_option
def serve(
    model: Path | None,
    host: str,
    port: int,
    allowed_hosts: tuple[str, ...],
    wyoming_uri: str | None,
    entities_path: Path | None,
    languages: tuple[str, ...],
    satellite_areas: tuple[str, ...],
    beam: int,
    threshold: float,
    device: str,
    threads: int,
) -> None:
    """Serve the parser over HTTP, including Rasa's NLU endpoint, or to Home Assistant over Wyoming."""
    if wyoming_uri is None:
        _reject_options(_WYOMING_PARAMETERS, "requires --wyoming")
        from deixis.server import create_app, run_server

        app = create_app(deixis.load(model, device=device, threads=threads), beam, threshold)
        run_server(app, host, port, allowed_hosts)
        return

    _reject_options(_HTTP_PARAMETERS, "applies only to HTTP: give the address in --wyoming tcp://HOST:PORT")
    from deixis.server.wyoming_agent import Agent
    from deixis.server.wyoming_entities import EntitiesFile
    from deixis.server.wyoming_listener import parse_uri, run_agent

    host, port = parse_uri(wyoming_uri)
    areas = _parse_satellite_areas(satellite_areas)
    parser = deixis.load(model, device=device, threads=threads)
    entities_file = EntitiesFile(entities_path, parser) if entities_path else None
    agent = Agent(parser, languages or (() if model else ("en",)), entities_file, areas, beam, threshold)
    run_agent(agent, host, port, lambda uri: click.echo(f"Wyoming server listening on {uri}", err=True))


def _reject_options(parameter_names: tuple[str, ...], cause: str) -> None:
    context = click.get_current_context()
    for parameter in context.command.params:
        name = parameter.name or ""
        if name in parameter_names and context.get_parameter_source(name) != ParameterSource.DEFAULT:
            raise OptionError(f"{parameter.opts[0]} {cause}")


def _parse_satellite_areas(arguments: tuple[str, ...]) -> dict[str | None, str]:
    areas: dict[str | None, str] = {}
    for argument in arguments:
        satellite_id, separator, area = map(str.strip, argument.rpartition("="))
        if not area or (separator and not satellite_id):
            raise OptionError(f"--satellite-area must be ID=AREA or AREA; got {argument!r}")
        if (previous_area := areas.setdefault(satellite_id or None, area)) != area:
            raise OptionError(f"--satellite-area {argument!r} conflicts with the earlier area {previous_area!r}")
    return areas
