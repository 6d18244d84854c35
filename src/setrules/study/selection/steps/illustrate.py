"""Draw Figures 1 to 6 of Le Capitaine 2014, which need no dataset."""

from pathlib import Path

from setrules.base.seeds import derive_seed
from setrules.plots.style import save_figure
from setrules.study.selection.figures import illustrations


def main(*, seed: int, figures: list[Path]) -> None:
    toy_seed = derive_seed(seed, "toy problem")
    draw = {
        "figure1_rejection": lambda: illustrations.rejection_figure(toy_seed),
        "figure2_equivalence": illustrations.equivalence_figure,
        "figure3_toy_problem": lambda: illustrations.toy_problem_figure(toy_seed),
        "figure4_first_order": lambda: illustrations.equivalence_map_figure(order=1),
        "figure5_second_order": lambda: illustrations.equivalence_map_figure(order=2),
        "figure6_area": lambda: illustrations.area_figure(toy_seed),
    }
    for path in figures:
        save_figure(draw[path.stem](), path)
