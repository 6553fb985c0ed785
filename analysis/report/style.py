"""The one style of every figure: a manuscript's column wide, and legible in grey and to colour-blind readers."""

import io
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import numpy as np
from fontTools import subset
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure as Drawing
from matplotlib.text import Text
from matplotlib.ticker import PercentFormatter

from analysis.data.scale import Floats
from analysis.report.exhibits import one_line
from analysis.stats.intervals import Estimate

WIDTH, HEIGHT = 3.9, 3.1
# Okabe and Ito's colours. No series is told apart by colour alone.
BLUE, ORANGE, GREEN, PURPLE = "#0072b2", "#d55e00", "#009e73", "#cc79a7"
INK, MUTED, GREY = "#1c2430", "#555f6d", "#767d87"
SERIES: tuple[dict[str, Any], ...] = (
    {"color": BLUE, "marker": "o", "linestyle": "-"},
    {"color": ORANGE, "marker": "s", "linestyle": "--"},
    {"color": GREEN, "marker": "^", "linestyle": "-."},
    {"color": PURPLE, "marker": "D", "linestyle": ":"},
    {"color": INK, "marker": "v", "linestyle": (0, (6, 1, 1, 1, 1, 1))},
)
LINES: tuple[dict[str, Any], ...] = tuple(look | {"marker": None} for look in SERIES)
DOTS: tuple[dict[str, Any], ...] = tuple(look | {"linestyle": "none", "markersize": 5} for look in SERIES)
REFERENCE: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "zorder": 1}
DIVERGING = LinearSegmentedColormap.from_list("hacal", ["#b04a00", "#f0a868", "#f7f7f7", "#7dbbe0", "#005a8e"], N=255)
HOUSE_STYLE = {
    "font.size": 8,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "text.color": INK,
    "text.parse_math": False,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.titlesize": 8,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    **{f"{axis}tick.{name}": value for axis in "xy" for name, value in (("color", GREY), ("labelcolor", INK))},
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "hatch.linewidth": 0.5,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "legend.handlelength": 2.6,
    "legend.columnspacing": 1.2,
    "svg.fonttype": "none",
    "svg.hashsalt": "hacal",
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
}
UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}

# Matplotlib's settings are global, and a web process draws in several threads.
_DRAWING = threading.Lock()


@contextmanager
def house_style() -> Iterator[None]:
    """Figures are made and saved inside this."""
    with _DRAWING, matplotlib.style.context(HOUSE_STYLE, after_reset=True), warnings.catch_warnings(), _lean_fonts():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


@contextmanager
def _lean_fonts() -> Iterator[None]:
    """Embed fonts without their layout tables. A PDF never reads them, and trimming them slows a report by a third.

    Matplotlib has no setting for this, so it is done through the defaults of the library that it calls.
    """
    dropped = subset.Options._drop_tables_default
    subset.Options._drop_tables_default = [*dropped, "GDEF", "GPOS", "GSUB", "MATH", "kern"]
    try:
        yield
    finally:
        subset.Options._drop_tables_default = dropped


def blank(height: float = HEIGHT) -> Drawing:
    return Drawing((WIDTH, height), layout="constrained")


def chart(xlabel: str, ylabel: str, *, percent: str = "", height: float = HEIGHT) -> tuple[Drawing, Axes]:
    """A figure of one panel. `percent` names the axes, "x" or "y" or both, that show shares."""
    drawing = blank(height)
    axes = drawing.add_subplot(xlabel=xlabel, ylabel=ylabel)
    for name in percent:
        getattr(axes, f"{name}axis").set_major_formatter(PercentFormatter(1, decimals=0))
    return drawing, axes


def add_legend(drawing: Drawing, columns: int = 2) -> None:
    """Above the panel, where it can hide no data."""
    drawing.legend(loc="outside upper center", ncols=columns)


def add_stamp(drawing: Drawing, text: str) -> None:
    """A line at the foot, which goes wherever the figure is pasted."""
    drawing.supxlabel(text, x=0.99, ha="right", fontsize=7, color=MUTED)


def whiskers(estimates: Sequence[Estimate]) -> Floats:
    """The distances down and up to the ends of each interval, as `errorbar` takes them; NaN where there is none."""
    values, lows, highs = np.array(estimates, dtype=float).reshape(-1, 3).T
    return np.abs([values - lows, highs - values])


def label(text: str) -> str:
    """A user's name for something, fit for a figure. Names often differ only at the end, so a long one keeps that."""
    line = one_line(text)
    return line if len(line) <= 36 else f"{line[:20]}\N{HORIZONTAL ELLIPSIS}{line[-12:]}"


def saved(drawing: Drawing, file_format: str) -> bytes:
    # A ligature makes the PDF embed its font a second time, which takes longer than drawing the figure.
    for text in drawing.findobj(Text):
        text.set_fontfeatures(["-liga"])
    file = io.BytesIO()
    drawing.savefig(file, format=file_format, metadata=UNDATED[file_format])
    # Laying out costs as much as drawing, and once serves every format.
    drawing.set_layout_engine(None)
    return file.getvalue()
