"""The study's fixed choices, and how its methods and figures are named."""

from setrules.base.wording import stated_percent

LEVELS = (0.9, 0.95, 0.99)
MOST_GIVEN_ROWS = 5000
MOST_JUDGED_ROWS = 10_000
MARGIN = 0.01  # mean sizes within this share of each other are practically equivalent
ALPHA = 0.05

# A scope is one level, or the mean over the levels.
SCOPES = {stated_percent(level): level for level in LEVELS}
ALL_LEVELS = "all"

RECALIBRATION = "auto"
TOP, RECALIBRATED = "+top", f"+{RECALIBRATION}"
# Every method is tested against these two, which are fixed before any result is seen.
REFERENCE = "ha"
CONTROLS = (REFERENCE, REFERENCE + RECALIBRATED)

RANK_FIGURES = {scope: f"figures/benchmark/ranks_{scope.rstrip('%')}.png" for scope in SCOPES}
