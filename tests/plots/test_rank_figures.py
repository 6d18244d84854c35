import itertools

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from setrules.base.errors import InputError
from setrules.plots.ranks import critical_difference_figure

RANKS = pd.Series({"a": 1.0, "b": 2.5, "c": 3.5, "d": 3.5, "e": 4.5})


def bars(figure):
    return [line.get_xdata().tolist() for line in figure.axes[0].lines if line.get_gid() == "bar"]


def texts(figure):
    return [text.get_text() for text in figure.axes[0].texts]


def test_bars_join_the_groups_and_leave_out_a_method_that_stands_alone():
    assert bars(critical_difference_figure(RANKS, 1.2, "")) == [[2.5, 3.5, 3.5], [3.5, 3.5, 4.5]]


def test_the_diagram_does_not_depend_on_the_order_of_methods():
    one, other = (critical_difference_figure(ranks, 1.2, "") for ranks in (RANKS, RANKS[::-1]))
    assert (bars(one), texts(one)) == (bars(other), texts(other))


@pytest.mark.parametrize(("control", "band"), [("b", (1.3, 3.7)), ("e", (3.3, 5))])
def test_a_control_gets_a_band_and_no_bars_between_other_methods(control, band):
    figure = critical_difference_figure(RANKS, 1.2, "", control)
    (patch,) = figure.axes[0].patches
    assert patch.get_bbox().intervalx == pytest.approx(band)
    assert bars(figure) == []


def test_without_a_test_the_diagram_says_so():
    figure = critical_difference_figure(RANKS, None, "")
    assert bars(figure) == []
    assert any("needs more datasets" in text for text in texts(figure))


def test_an_unknown_control_is_refused():
    with pytest.raises(InputError, match="Unknown control"):
        critical_difference_figure(RANKS, 1.2, "", "z")


@pytest.mark.parametrize("k", [2, 7, 20])
@pytest.mark.parametrize("name", ["m", r"$\nosuchsymbol$ with a long name " * 6, "W" * 90])
def test_no_text_overlaps_or_leaves_the_diagram(k, name):
    ranks = pd.Series(np.arange(k) // 2 * 2 + 1.5, [f"{name}{i}" for i in range(k)]).clip(upper=k)
    figure = critical_difference_figure(ranks, 2.5, f"Title {name}")
    renderer = FigureCanvasAgg(figure).get_renderer()
    boxes = [text.get_window_extent(renderer) for text in figure.axes[0].texts]
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
