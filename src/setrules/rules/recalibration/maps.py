"""Fitted maps from posteriors (n, c) to better ones, in the form in which they are saved.

Every step works row by row, so that a row's result is the same to the last bit in any batch.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from setrules.base.arrays import Floats
from setrules.base.errors import InputError
from setrules.base.saved import Saved
from setrules.curves.ranking import row_blocks

SHAPE_TERMS = 5
SPLINE_TERMS = 12
_TINY = 1e-300

_Weight = Annotated[float, Field(ge=-1e6, le=1e6)]
_Positive = Annotated[float, Field(gt=0, le=1e6)]


class Matrix(Saved):
    """softmax(x + xW + v), where x is the logarithm of the posteriors after a little smoothing.

    `weights` is W, or one row that holds its diagonal. `rows` is the number of rows that it was
    fitted on. With `keeps_tail` the first x is not smoothed, so tiny posteriors stay apart.
    """

    weights: list[list[_Weight]]
    bias: list[_Weight]
    rows: int = Field(ge=1, le=2**53)
    keeps_tail: bool

    def __call__(self, p: Floats) -> Floats:
        weights, bias = self._arrays
        x = smoothed_log(p, self.rows)
        # One product for each row: that of a whole table rounds differently with its height.
        mixed = x * weights if len(weights) == 1 else (x[:, None] @ weights)[:, 0]
        return softmax((exact_log(p) if self.keeps_tail else x) + mixed + bias)

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats]:
        return np.array(self.weights), np.array(self.bias)


class Map(Saved):
    """The steps that are not None, in this order. `shape` holds the weights of `shape_terms`."""

    name: Literal["none", "temperature", "matrix", "shape", "spline", "spline+matrix"]
    inverse_temperature: _Positive | None = None
    shape: list[_Weight] | None = None
    matrix: Matrix | None = None

    def __call__(self, probabilities: Floats) -> Floats:
        if self.name == "none":
            return probabilities
        mapped = np.empty(probabilities.shape)
        for rows in row_blocks(probabilities):
            p: Floats = probabilities[rows].astype(np.float64, order="C")
            if self.inverse_temperature:
                p = softmax(self.inverse_temperature * exact_log(p))
            if self.shape:
                terms = zip(self.shape, shape_terms(p), strict=False)
                p = softmax(sum((weight * term for weight, term in terms), start=np.zeros(1)))
            mapped[rows] = self.matrix(p) if self.matrix else p
        return _rounded(mapped)

    def check(self, n_classes: int) -> None:
        """Refuse a saved map that does not fit the classes."""
        fits = self.shape is None or len(self.shape) in (SHAPE_TERMS, SPLINE_TERMS)
        if self.matrix:
            widths = {len(row) for row in [self.matrix.bias, *self.matrix.weights]}
            fits &= widths == {n_classes} and len(self.matrix.weights) in (1, n_classes)
        if not fits:
            raise InputError("The entry 'recalibration' has a wrong number of weights.")


NO_MAP = Map(name="none")


def shape_terms(p: Floats) -> Iterator[Floats]:
    """Terms (n, c) that treat all classes alike: the five of `shape`, then those `spline` adds."""
    logs = np.log(p + _TINY)
    ranks = _ranks(p)
    top = ranks == 1
    spread = logs.std(axis=1, keepdims=True)
    yield np.log(p + 1e-6)
    yield -np.log1p(-logs)  # keeps the order of posteriors below that floor
    yield -np.log(ranks)
    yield top.astype(np.float64)
    yield (logs - logs.mean(axis=1, keepdims=True)) / (spread + 1e-9)
    # Log loss is mostly decided among the likeliest classes, and a high coverage far below them.
    # With these terms each range of posteriors and of ranks has a slope of its own.
    for floor in (1e-1, 1e-3, 1e-9):
        yield np.log(p + floor)
    yield -np.log(ranks + p.shape[1] / 10)
    # Whether the top class is right is then fitted apart from which class is right if it is not.
    doubt = np.minimum(np.where(top, 0, p).sum(axis=1, keepdims=True) + _TINY, 1)
    yield top * -np.log1p(-np.log(doubt))
    yield top * np.log(spread + 1e-3)
    yield ~top * np.log(p / doubt + 1e-4)


def softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def exact_log(p: Floats) -> Floats:
    """A zero stays one. Any floor under it would pass for a posterior, and bend the fit."""
    with np.errstate(divide="ignore"):
        return np.log(p)


def smoothed_log(p: Floats, n: int) -> Floats:
    """As if one row more than these n had been spread over all classes."""
    return np.log((n * p + 1 / p.shape[1]) / (n + 1))


def _rounded(values: Floats) -> Floats:
    """To 40 bits, in place. Another processor's last bits would move a tie that lies on the cut."""
    bits = values.view(np.int64)
    bits += 1 << 11
    bits &= -1 << 12
    return values


def _ranks(p: Floats) -> Floats:
    """1 + the number of likelier classes. Tied classes share it, whatever their columns."""
    order = np.argsort(-p, axis=1)
    falling = np.take_along_axis(p, order, axis=1)
    starts = np.ones(p.shape)
    starts_a_tie = falling[:, 1:] < falling[:, :-1]
    starts[:, 1:] = np.where(starts_a_tie, np.arange(2, p.shape[1] + 1), 1)
    ranks = np.empty(p.shape)
    np.put_along_axis(ranks, order, np.maximum.accumulate(starts, axis=1), axis=1)
    return ranks
