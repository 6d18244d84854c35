import numpy as np
import pytest

from setrules.plots.display import comparison_figure
from setrules.plots.panels import SMALL


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("own_rule", ["own.odds", "own." + "long_name_" * 5])
@pytest.mark.parametrize("size", [SMALL, (7, 4.2)])
def test_nothing_is_clipped_and_the_legend_hides_no_curve(own_rule, size):
    names = ["chow", "topk", "cr", "ha", "horiuchi", "aps_random", "pe_star", own_rule]
    curves = dict.fromkeys(names, (np.array([1, 1.1, 7]), np.array([0.9995, 0.9999, 1])))
    figure = comparison_figure(curves, {"u65": (1.01, 0.9997)}, 0.9995, 7, "shuttle, svm", size)
    figure.draw_without_rendering()
    plot, legend = figure.axes[0].get_tightbbox(), figure.legends[0].get_window_extent()
    assert all(figure.bbox.contains(*corner) for box in (plot, legend) for corner in box.corners())
    assert legend.y1 <= plot.y0


def test_a_straight_piece_of_a_curve_bends_with_the_axes():
    curves = {"topk": (np.array([1.0, 2, 150]), np.array([0.9, 0.96, 1]))}
    (axes,) = comparison_figure(curves, {}, 0.9, 150, n_rows=4500).axes
    drawn = axes.transData.transform(axes.lines[0].get_xydata())
    x, y = axes.transData.transform([1.25, 0.915])
    assert np.interp(x, *drawn.T) == pytest.approx(y, abs=1)
    assert 0.98 in axes.get_yticks()
