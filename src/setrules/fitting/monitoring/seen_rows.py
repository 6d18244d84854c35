"""Knowing rows again that an earlier check has counted.

Equal probabilities do not make two rows one: votes, rounded outputs and repeated inputs tie all the
time. So rows count as seen only where two checks agree more than fresh rows would.
"""

import base64
import hashlib
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, NonNegativeInt
from scipy.special import bdtrc, gammaln

from setrules.base.arrays import Bools, Floats, Ints, Texts
from setrules.base.saved import Saved
from setrules.fitting.calibration_summary import CalibrationSummary, in_any_format
from setrules.rules.draws import Draws

Hashes = NDArray[np.uint64]

_CHANCE = 1e-8  # of refusing fresh rows, for each earlier check
_MOST_KEPT = 2000  # hashes of one kind, for each check
_SURE = 0.9999  # above this top probability, six decimals no longer tell rows apart
_FEWEST_RETURNS = 20
_HALF = np.uint64(32)
_STORED = np.dtype("<u8")


def packed(hashes: Hashes) -> str:
    return base64.b64encode(hashes.astype(_STORED).tobytes()).decode()


def _unpacked(text: str) -> Hashes:
    return np.frombuffer(base64.b64decode(text, validate=True), dtype=_STORED)


def _unpackable(text: str) -> str:
    _unpacked(text)
    return text


PackedHashes = Annotated[str, AfterValidator(_unpackable)]


class RowMarks(Saved):
    """What a history keeps of a check's rows. Of many hashes, the least are a random sample.

    Attributes
    ----------
    digest : of all probabilities and labels, in whatever order.
    named : a hash of each row's id, or else its number, and beside it one of its probabilities.
    unsure : the number of rows whose top probability is at most `_SURE`. Among them,
    n_singles, n_twins : so many values occur once and twice, and
    singles : are the hashes of those that occur once.
    """

    digest: str
    named: PackedHashes
    unsure: NonNegativeInt
    n_singles: NonNegativeInt
    n_twins: NonNegativeInt
    singles: PackedHashes


class NewRows:
    """A check's rows, as hashes."""

    def __init__(self, probabilities: Floats, labels: Ints | None, ids: Texts | None) -> None:
        rounded = in_any_format(probabilities)
        self._values = _as_hashes(Draws().of(rounded, ids=None, purpose="history"))
        self._labelled = self._values
        if labels is not None:
            self._labelled = self._values + labels.astype(np.uint64) + np.uint64(1)
        if ids is None or len(set(ids)) < len(ids):
            ids = np.arange(len(rounded)).astype(object)
        self._named = (name_hashes(ids) << _HALF) | (self._values << _HALF >> _HALF)
        unsure = self._values[rounded.max(axis=1) <= _SURE]
        values, self._counts_of_unsure = np.unique(unsure, return_counts=True)
        self._singles = values[self._counts_of_unsure == 1]

    @cached_property
    def marks(self) -> RowMarks:
        content = np.sort(self._labelled).astype(_STORED).tobytes()
        return RowMarks(
            digest=hashlib.sha256(content).hexdigest()[:16],
            named=packed(np.sort(self._named)[:_MOST_KEPT]),
            unsure=int(self._counts_of_unsure.sum()),
            n_singles=len(self._singles),
            n_twins=int(np.count_nonzero(self._counts_of_unsure == 2)),
            singles=packed(self._singles[:_MOST_KEPT]),
        )

    def seen_in(self, earlier: Sequence[RowMarks], summary: CalibrationSummary | None) -> Bools:
        """Mark the earlier checks that had these rows, or some of them."""
        return (
            self._are_the_same(earlier)
            | self._share_rare_values(earlier, summary)
            | self._agree_by_name(earlier)
        )

    def _are_the_same(self, earlier: Sequence[RowMarks]) -> Bools:
        """Each value occurs as often as before, which dealing both checks anew would not give."""
        counts = np.unique(self._labelled, return_counts=True)[1]
        log_chance = _log_even_splits(counts).sum() - _log_even_splits(counts.sum())
        is_equal = np.array([marks.digest == self.marks.digest for marks in earlier])
        return is_equal & (log_chance <= math.log(_CHANCE))

    def _share_rare_values(
        self, earlier: Sequence[RowMarks], summary: CalibrationSummary | None
    ) -> Bools:
        """Rows are equal more often across two checks than within them: a binomial test."""
        singles, check_of = _pooled([marks.singles for marks in earlier])
        shared = np.bincount(check_of[np.isin(singles, self._singles)], minlength=len(earlier))
        n_kept = np.bincount(check_of, minlength=len(earlier))
        share_kept = n_kept / np.array([max(marks.n_singles, 1) for marks in earlier])
        rows = np.array([marks.unsure for marks in earlier])
        twins = np.array([marks.n_twins for marks in earlier])
        new = self.marks
        pairs_across = share_kept * rows * new.unsure

        def is_too_many(other_twins: Ints | int, other_pairs: Floats | float) -> Bools:
            pairs_within = other_pairs + _pairs(new.unsure)
            share_across = pairs_across / np.maximum(pairs_across + pairs_within, 1)
            n_equal = shared + other_twins + new.n_twins
            return np.asarray(bdtrc(shared - 1, n_equal, share_across) <= _CHANCE)

        # Two small checks say little of how rare ties are. If they have next to none, then the
        # other checks and the calibration rows may speak too.
        hardly_tie = 10 * (twins + new.n_twins) <= shared
        ties, pairs = _ties_in_calibration(summary)
        by_all_rows = is_too_many(twins.sum() + ties, _pairs(rows).sum() + pairs)
        return is_too_many(twins, _pairs(rows)) | (hardly_tie & by_all_rows)

    def _agree_by_name(self, earlier: Sequence[RowMarks]) -> Bools:
        """Every id or row number that both checks have comes with the same probabilities.

        Two sorted files may agree so by chance. So the values must come and go among those rows.
        """
        named, check_of = _pooled([marks.named for marks in earlier])
        same_name = np.isin(named >> _HALF, self._named >> _HALF)
        same_row = np.isin(named, self._named)
        agreeing = np.bincount(check_of[same_row], minlength=len(earlier))
        differing = np.bincount(check_of[same_name & ~same_row], minlength=len(earlier))
        seen = (agreeing > 0) & (differing == 0)
        for check in np.flatnonzero(seen):
            values = self._values[np.isin(self._named, named[check_of == check])]
            runs = 1 + np.count_nonzero(values[1:] != values[:-1])
            seen[check] = runs - len(np.unique(values)) >= _FEWEST_RETURNS
        return seen


def name_hashes(names: Texts) -> Hashes:
    return _as_hashes(Draws().of(np.empty((len(names), 0)), ids=names, purpose="history"))


def returning_rows(groups: Texts, earlier: Sequence[str]) -> Bools:
    """Mark the rows whose groups are among the `packed` hashes of earlier checks.

    Groups that count up from 0 or 1 were numbered for this file, and so are new.
    """
    names = set(groups)
    numberings = ({str(first + i) for i in range(len(names))} for first in (0, 1))
    if not earlier or names in numberings:
        return np.zeros(len(groups), dtype=bool)
    return np.isin(name_hashes(groups), _pooled(earlier)[0])


def _as_hashes(draws: Floats) -> Hashes:
    """The 52 bits of each draw. Saved rules rest on the draws, so no release changes them."""
    return (draws * 2**52).astype(np.uint64)


def _pooled(texts: Sequence[str]) -> tuple[Hashes, Ints]:
    """The hashes of several checks, and the check that each is from."""
    parts = [_unpacked(text) for text in texts]
    return np.concatenate(parts), np.repeat(np.arange(len(parts)), [len(part) for part in parts])


def _pairs(rows: Ints | int) -> Floats:
    return np.asarray(rows * (rows - 1) / 2)


def _log_even_splits(counts: Ints) -> Floats:
    """The log of the number of ways to choose k of 2k things."""
    return np.asarray(gammaln(2 * counts + 1) - 2 * gammaln(counts + 1))


def _ties_in_calibration(summary: CalibrationSummary | None) -> tuple[int, int]:
    """How many pairs of a row at one of the levels and another row tie, and how many there are."""
    if summary is None:
        return 0, 0
    at_level = np.subtract(summary.up_to, summary.below)[np.array(summary.levels) <= _SURE]
    return int((at_level - 1).sum()), len(at_level) * (summary.rows - 1)
