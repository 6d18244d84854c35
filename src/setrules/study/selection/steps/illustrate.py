"""Draw Figures 1 to 6 of Le Capitaine 2014, which need no dataset."""

import logging
from pathlib import Path

from setrules.base.seeds import derive_seed
from setrules.plots.style import save_figure
from setrules.study.selection.figures import illustrations
from setrules.study.selection.figures.area import area_figure

FIGURES = (
    "figure1_rejection",
    "figure2_equivalence",
    "figure3_toy_problem",
    "figure4_first_order",
    "figure5_second_order",
    "figure6_area",
)


def main(*, seed: int, figures: list[Path]) -> None:
    """`figures` are .png paths named as in FIGURES. A PDF is written beside each."""
    toy_seed = derive_seed(seed, "toy problem")
    drawings = (
        lambda: illustrations.rejection_figure(toy_seed),
        illustrations.equivalence_figure,
        lambda: illustrations.toy_problem_figure(toy_seed),
        lambda: illustrations.equivalence_map_figure(order=1),
        lambda: illustrations.equivalence_map_figure(order=2),
        lambda: area_figure(toy_seed),
    )
    draw = dict(zip(FIGURES, drawings, strict=True))
    for path in figures:
        logging.getLogger(__name__).info("Drawing %s", path.stem)
        save_figure(draw[path.stem](), path)
