"""One recalibration for all rules. Each gets just what `recalibrate="auto"` would give it.

`fit_rule` would otherwise fit the same maps, and map the same rows, again for every rule.
"""

import zlib
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from setrules.base.arrays import Floats
from setrules.rules.aim import Aim
from setrules.rules.recalibration.choice import Recalibrator
from setrules.rules.recalibration.maps import Map
from setrules.rules.rows import LabelledRows
from setrules.study.runner.kept import Kept


class _RememberingMap(Map):
    @cached_property
    def _results(self) -> dict[int, tuple[Floats, Floats]]:
        return {}

    def __call__(self, probabilities: Floats) -> Floats:
        key = zlib.crc32(probabilities[:, 0].tobytes())
        if key not in self._results or not np.array_equal(self._results[key][0], probabilities):
            self._results[key] = probabilities.copy(), super().__call__(probabilities)
        return self._results[key][1].copy()


@dataclass(frozen=True, eq=False)
class SharedRecalibrator(Recalibrator):
    kept: Kept = field(default_factory=Kept)
    _maps: dict[str, Map] = field(default_factory=dict, init=False, repr=False)

    def fit(self, rows: LabelledRows, aim: Aim) -> Map:
        fit = super().fit
        chosen = self.kept.value(lambda: fit(rows, aim).model_dump(), rows, aim)
        return self._maps.setdefault(repr(chosen), _RememberingMap.checked(chosen))
