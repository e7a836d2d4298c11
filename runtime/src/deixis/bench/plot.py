"""Scatter plots of latency against exact match. Requires the `plot` extra."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from deixis.bench.report import Record, format_run_labels
from deixis.core.storage import write_file_atomically
from deixis.formats.outputs import FileKind

_MARKERS = "osD^vP*Xp<>h"
_FILE_SIGNATURES = (b"\x89PNG", b"%PDF", b"<?xml")


class Point(NamedTuple):
    """One system in one panel. Points with the same `label` get the same marker and one legend entry."""

    label: str
    p50_ms: float
    exact_match: float | None  # None is drawn on a strip below the panel
    is_published: bool = False  # `exact_match` comes from a publication; drawn with a hollow marker


def plot_runs(title: str, runs: Sequence[Record], path: Path) -> None:
    """Save the `runs` of a sweep as a single panel, with each labelled by the parameters that vary."""
    labels = format_run_labels(runs)
    points = [Point(label, run["p50_ms"], run["exact_match"]) for label, run in zip(labels, runs, strict=True)]
    plot_panels({title: points}, path)


def plot_panels(panels: Mapping[str, Sequence[Point]], path: Path) -> None:
    """Save a figure with one panel for each title in `panels`. The suffix of `path` selects the file format."""
    points = [point for panel in panels.values() for point in panel]
    published_labels = {point.label for point in points if point.is_published}
    labels = list(dict.fromkeys(point.label for point in points))
    styles = {
        label: {
            "color": f"C{index}",
            "marker": _MARKERS[index % len(_MARKERS)],
            "markerfacecolor": "white" if label in published_labels else f"C{index}",
            "markersize": 8,
            "linestyle": "",
        }
        for index, label in enumerate(labels)
    }
    has_strip = any(point.exact_match is None for point in points)
    legend_columns = min(len(panels), 3)
    figure = Figure((max(4 * len(panels), 7), 4 + 0.22 * len(labels) / legend_columns), layout="constrained")
    height_ratios = [7, 1] if has_strip else [1]
    grid = figure.subplots(len(height_ratios), len(panels), sharex=True, squeeze=False, height_ratios=height_ratios)
    for (title, panel), column in zip(panels.items(), grid.T, strict=True):
        main_axes, bottom_axes = column[0], column[-1]  # the same axes if there is no strip
        for point in panel:
            axes, y = (bottom_axes, 0.0) if point.exact_match is None else (main_axes, point.exact_match)
            axes.plot(point.p50_ms, y, **styles[point.label])
        main_axes.set_title(_escape_mathtext(title))
        main_axes.margins(0.1, 0.15)
        y_min, y_max = main_axes.get_ylim()
        main_axes.set_ylim(y_min - 1, y_max + 1)  # otherwise a small difference would span the whole height
        main_axes.grid(alpha=0.25)
        _configure_latency_axis(bottom_axes)
        if has_strip:
            bottom_axes.set_yticks([])
    grid[0, 0].set_ylabel("Exact match, %")
    if has_strip:
        grid[-1, 0].set_ylabel("not\nscored", fontsize="small")
    handles = [Line2D([], [], **styles[label]) for label in labels]  # type: ignore[arg-type]
    legend_labels = [_escape_mathtext(label) for label in labels]
    figure.legend(handles, legend_labels, loc="outside lower center", ncols=legend_columns, frameon=False)
    buffer = BytesIO()
    figure.savefig(buffer, format=path.suffix.removeprefix("."), dpi=130)
    write_file_atomically(path, buffer.getvalue())


def _is_plot_file(path: Path) -> bool:
    """Return whether `path` is a PNG, PDF or SVG file whose metadata names matplotlib as its creator."""
    content = path.read_bytes()
    return content.startswith(_FILE_SIGNATURES) and b"Matplotlib v" in content


PLOT_FILE = FileKind("a plot", _is_plot_file)


def _configure_latency_axis(axes: Axes) -> None:
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel("Median latency, ms")


def _escape_mathtext(text: str) -> str:
    return text.replace("$", r"\$")  # matplotlib parses the text between two dollar signs as a formula
