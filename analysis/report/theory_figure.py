"""The heat map of the oracle's best advice (the paper's Figures 3b and 10)."""

import numpy as np
from matplotlib.patches import Patch

from analysis.data.scale import Floats
from analysis.report.style import DIVERGING, chart, house_style, saved

HATCH = "||||"
LEAST_RANGE = 5


def draw_change(change: Floats, grid: Floats, title: str, file_format: str) -> bytes:
    """`change` is the best advice less the calibrated advice, shape (first answers, advice), both along `grid`."""
    points, half_step = change.T * 100, grid[0] / 2
    limit = max(np.abs(points).max(), LEAST_RANGE)
    with house_style():
        axis_names = "First answer (probability of label 1)", "Calibrated advice (probability of label 1)"
        drawing, axes = chart(*axis_names, percent="xy", height=3.4)
        edges = (half_step, 1 - half_step, half_step, 1 - half_step)
        image = axes.imshow(points, DIVERGING, vmin=-limit, vmax=limit, origin="lower", extent=edges, aspect="auto")
        image.set_interpolation("none")
        if points.min() < 0:
            axes.contourf(grid, grid, points < 0, levels=[0.5, 1.5], colors="none", hatches=[HATCH])
            lower = Patch(fill=False, hatch=HATCH, linewidth=0.5, label="Shown lower than it is")
            drawing.legend(handles=[lower], loc="outside lower center")
        if not points.any():
            axes.text(0.5, 0.5, "Calibrated advice is best everywhere", ha="center", va="center")
        axes.set(title=title, xlim=(0, 1), ylim=(0, 1))
        drawing.colorbar(image, label="Best minus calibrated advice (points)").outline.set_visible(False)
        return saved(drawing, file_format)
