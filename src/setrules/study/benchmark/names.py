"""The study's fixed choices, and how its methods and files are named."""

from collections.abc import Sequence

from setrules.base.wording import stated_percent

LEVELS = (0.9, 0.95, 0.99)
MOST_GIVEN_ROWS = 5000
MOST_JUDGED_ROWS = 10_000
MARGIN = 0.01  # mean sizes within this share of each other are practically equivalent
ALPHA = 0.05
EXAMPLE_LEVEL = 0.95  # of the rows that open the report

# A scope is one level, named as in "95%", or the mean over the levels.
ALL_LEVELS = "all"

RECALIBRATION = "auto"
TOP = "+top"
# The forms of a method: on the model's posteriors, recalibrated, and cross-fitted.
PLAIN = ""
RECALIBRATED = f"+{RECALIBRATION}"
CROSS_FITTED = "+cross"
FORMS = (PLAIN, RECALIBRATED, CROSS_FITTED)
# The default control, and the rule on which the gain of recalibration is measured.
REFERENCE = "ha"


def scopes_of(levels: Sequence[float]) -> list[str]:
    return [*map(stated_percent, levels), ALL_LEVELS]


def stem(name: str, scope: str) -> str:
    """A file's name without its ending: ranks_95 for one level, and ranks for all."""
    if scope == ALL_LEVELS:
        return name
    return f"{name}_{scope.removesuffix('%').replace('.', '_')}"


def rank_figures(levels: Sequence[float]) -> list[str]:
    """The critical-difference diagrams of single levels. The report shows that of all levels."""
    return [f"figures/benchmark/{stem('ranks', stated_percent(level))}.png" for level in levels]


def latex_files(levels: Sequence[float]) -> list[str]:
    stems = ["recalibration", "recalibration_losses"]
    for scope in scopes_of(levels):
        stems += [stem(name, scope) for name in ("leaderboard", "benchmark_tests", "even_coverage")]
    stems += [stem("by_dataset", stated_percent(level)) for level in levels]
    return [f"reports/latex/{name}.tex" for name in stems]
