from pathlib import Path

import numpy as np

from setrules.study.selection.declaration import ILLUSTRATIONS
from setrules.study.selection.figures import illustrations
from setrules.study.selection.steps import illustrate


def colours_in(axes):
    """The indices in SET_COLOURS of the sets that a panel shows."""
    pixels = np.asarray(axes.images[0].get_array())[::2, ::2].reshape(-1, 1, 3)
    return set(np.flatnonzero((pixels == illustrations.SET_COLOURS).all(axis=2).any(axis=0)))


def test_each_rule_shows_just_the_sets_that_it_can_give():
    distance, chow, ha = map(colours_in, illustrations.rejection_figure(0).axes[3:])
    assert distance == {0b000, 0b001, 0b010, 0b100}
    assert chow == {0b001, 0b010, 0b100, 0b111}
    assert ha == set(range(1, 8))


def test_only_horiuchis_equivalence_is_symmetric_about_a_half():
    lines = illustrations.equivalence_figure().axes[0].lines
    symmetric = [line for line in lines if np.allclose(line.get_ydata(), line.get_ydata()[::-1])]
    assert [line.get_label() for line in symmetric] == ["λ = 1 (Horiuchi)"]


def test_the_step_writes_small_figures_as_png_and_pdf(tmp_path):
    stems = [Path(path).stem for path in ILLUSTRATIONS]
    illustrate.main(seed=0, figures=[tmp_path / f"{stem}.png" for stem in stems])
    sizes = {path.name: path.stat().st_size for path in tmp_path.iterdir()}
    assert set(sizes) == {f"{s}.{kind}" for s in stems for kind in ("png", "pdf")}
    assert all(10_000 < size < 300_000 for size in sizes.values())
