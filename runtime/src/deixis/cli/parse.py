"""`deixis parse`: parses arguments or standard input."""

import gc
import json
import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

import click

import deixis
from deixis.cli import _options
from deixis.core.errors import OptionError
from deixis.core.escaping import escape_control_characters
from deixis.core.frame import Frame
from deixis.core.garbage_collection import pause_garbage_collector
from deixis.core.limits import MAX_BEAM, MAX_CHARACTERS
from deixis.core.result import Parse

_READ_SIZE_BYTES = 1 << 15
_MAX_LINE_BYTES = 4 * (MAX_CHARACTERS + 2)  # a line that is truncated to this size is still too long, and is declined


@click.command()
@click.argument("texts", nargs=-1, metavar="[TEXT]...")
@_options.model_option
@click.option(
    "--format", "output_format", type=click.Choice(["tree", "json", "top"]), help="[default: tree; json in a pipe]"
)
@_options.beam_option
@click.option("--n-best", type=click.IntRange(1, MAX_BEAM), default=1, help="The number of parses, including the best.")
@_options.threshold_option
@click.option("--intent", "intents", multiple=True, metavar="NAME", help="Decline other intents. May be repeated.")
@click.option(
    "--entities", "entities_path", type=_options.PATH, metavar="FILE", help="A data file with additional known values."
)
@click.option("--resolve", is_flag=True, help="Resolve numbers, quantities, durations, dates and times.")
@click.option("--now", metavar="ISO-TIME", help="Resolve relative dates against this time.")
@click.option("--timezone", metavar="ZONE", help="Resolve in this IANA time zone, such as Europe/Lisbon.")
@click.option("--context-intent", metavar="NAME", help="Parse answers and follow-ups under this intent.")
@click.option("--context-slot", metavar="NAME", help="The slot that was asked for. Requires --context-intent.")
@_options.paraphrase_option
@_options.gate_option
@_options.device_option
@_options.threads_option
def parse(
    texts: tuple[str, ...],
    model: Path | None,
    output_format: str | None,
    beam: int,
    n_best: int,
    threshold: float,
    intents: tuple[str, ...],
    entities_path: Path | None,
    resolve: bool,
    now: str | None,
    timezone: str | None,
    context_intent: str | None,
    context_slot: str | None,
    paraphrase: str,
    gate: float | None,
    device: str,
    threads: int,
) -> None:
    """Parse each TEXT, or each line of standard input."""
    if context_slot is not None and context_intent is None:
        raise OptionError(f"--context-slot {context_slot} requires --context-intent")
    lexicon = None
    if entities_path:
        from deixis import formats
        from deixis.lexicon import Lexicon

        if not (entities := formats.read_entities(entities_path)):
            raise OptionError(f"--entities {entities_path} contains no entities")
        lexicon = Lexicon(entities)
    with pause_garbage_collector():
        parser = deixis.load(model, device, threads, lexicon)
        gc.freeze()  # the imported modules and the model last until exit, so no collection needs to scan them
    output_format = output_format or ("tree" if sys.stdout.isatty() else "json")
    format_parse = {"tree": _format_tree, "json": _format_json, "top": _format_top}[output_format]
    for batch in [list(texts)] if texts else _read_line_batches(sys.stdin.buffer):
        parses = parser.parse_batch(
            batch,
            beam=beam,
            n_best=n_best,
            threshold=threshold,
            intents=intents or None,
            resolve=resolve,
            now=_parse_reference_time(now, timezone) if now or timezone else None,
            paraphrase=paraphrase,
            gate=gate,
            context=None if context_intent is None else deixis.Context(context_intent, context_slot),
        )
        lines = [escape_control_characters(line) for parse in parses for line in format_parse(parse)]
        click.echo("\n".join(lines).encode())


def _read_line_batches(stream: BinaryIO) -> Iterator[list[str]]:
    """Yield the complete lines of each read: many from a file, and each line on arrival from an interactive pipe."""
    partial_line = b""
    while chunk := stream.read1(_READ_SIZE_BYTES):  # type: ignore[attr-defined]
        *lines, partial_line = (line[:_MAX_LINE_BYTES] for line in (partial_line + chunk).split(b"\n"))
        if lines:
            yield [_decode_line(line) for line in lines]
    if partial_line:
        yield [_decode_line(partial_line)]


def _decode_line(line: bytes) -> str:
    return line.removesuffix(b"\r").decode(errors="surrogateescape")


def _parse_reference_time(now: str | None, timezone: str | None) -> datetime:
    """Combine --now and --timezone into an aware time. They default to the current time and the local time zone."""
    from zoneinfo import ZoneInfo

    from deixis.values import get_local_now

    try:
        zone = ZoneInfo(timezone) if timezone else get_local_now().tzinfo
    except KeyError, ValueError, OSError:
        raise OptionError(f"--timezone must be an IANA time zone such as Europe/Lisbon; got {timezone!r}") from None
    try:
        time = datetime.fromisoformat(now) if now else datetime.now(zone)
    except ValueError:
        raise OptionError(f"--now must be an ISO 8601 time such as 2027-03-01T09:00; got {now!r}") from None
    if time.tzinfo is None:
        return time.replace(tzinfo=zone)
    try:
        return time.astimezone(zone) if timezone else time
    except OverflowError:
        raise OptionError(f"--now must be within the years 1 to 9999 in UTC and in {timezone}; got {now!r}") from None


def _format_json(parse: Parse) -> list[str]:
    return [json.dumps(parse.to_dict(), ensure_ascii=False)]


def _format_top(parse: Parse) -> list[str]:
    return [parse.to_top()]


def _format_tree(parse: Parse) -> Iterator[str]:
    if parse.frame:
        paraphrase_note = f"  (by {parse.generator}: {parse.paraphrase})" if parse.paraphrase else ""
        yield f"{parse.intent}  {parse.confidence:.2f}{paraphrase_note}"
        yield from _format_slots(parse.frame, "")
    else:
        yield f"declined: {parse.reason}"
    for alternative in parse.alternatives:
        yield from _format_tree(alternative)


def _format_slots(frame: Frame, indent: str) -> Iterator[str]:
    for number, slot in enumerate(frame.slots, 1):
        connector, child_indent = ("└─ ", "   ") if number == len(frame.slots) else ("├─ ", "│  ")
        qualifiers = "".join(f" ({kind} {name})" for kind, name in (("role", slot.role), ("group", slot.group)) if name)
        value = "" if slot.value == slot.text else f" = {json.dumps(slot.value, ensure_ascii=False)}"
        if slot.candidates:
            value += f" ? {' | '.join(json.dumps(candidate) for candidate in slot.candidates)}"
        yield f"{indent}{connector}{slot.name}{qualifiers}:{f' {slot.text}' if slot.text else ''}{value}"
        for nested_frame in slot.intents:
            yield f"{indent}{child_indent}└─ {nested_frame.intent}"
            yield from _format_slots(nested_frame, f"{indent}{child_indent}   ")
