import numpy as np
import pandas as pd

from setrules.study.selection.figures.matrices import rank_gap_figure

RANKS = pd.Series({"e": 4.5, "b": 2.5, "c": 3.5, "d": 3.5, "a": 1.0})


def test_the_best_rule_is_on_top_and_its_leads_that_reach_the_cd_are_framed():
    figure = rank_gap_figure({"tested": (RANKS, 2.5), "untested": (RANKS, np.nan)})
    tested, untested = figure.axes[:2]
    assert tested.get_yticklabels()[0].get_text() == "a (1.00)"
    texts = [text.get_text() for text in tested.texts]
    assert texts[:5] == ["+1.5", "+2.5", "+2.5", "+3.5", "\N{MINUS SIGN}1.5"]
    framed = {tuple(np.round(patch.get_center()).astype(int)) for patch in tested.patches}
    assert framed == {(2, 0), (3, 0), (4, 0)}
    assert not untested.patches
