import warnings

import pandas as pd
import pytest
from matplotlib.figure import Figure

from setrules.plots.ranks import critical_difference_figure
from setrules.plots.style import save_figure


def test_characters_that_the_font_lacks_give_one_warning_and_other_warnings_stay(tmp_path, caplog):
    figure = Figure(figsize=(0.1, 0.1), layout="constrained")
    figure.subplots().set_title("猫と犬 बिल्ली แมว")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        save_figure(figure, tmp_path / "figure.png")
    *others, note = [str(warning.message) for warning in caught]
    assert "font lacks" in note
    assert others and all("constrained_layout" in message for message in others)
    assert not caplog.records


def test_a_figure_that_measures_its_names_gives_one_warning_too():
    with pytest.warns(UserWarning, match="font lacks") as caught:
        critical_difference_figure(pd.Series({"決定木": 1.2, "近傍": 1.8}), 1.0, "ranks")
    assert len(caught) == 1
