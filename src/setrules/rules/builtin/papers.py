"""The ambiguity functions phi of Le Capitaine 2014, eq. (24).

Each takes posteriors p of shape (n, c), sorted downwards in every row, and returns
phi_1 ... phi_{c-1}. The rule selects the first i classes for the least i with phi_i <= t.
"""

import numpy as np

from setrules.base.arrays import Floats
from setrules.rules.equivalence import equivalence
from setrules.rules.ranked import PhiRule
from setrules.rules.registry import define

PAPER = "Le Capitaine 2014"


@define(PhiRule, "Chow 1970", minimises="rejections")
def chow(p: Floats) -> Floats:
    """One class, or all of them if the top posterior is too low (Prop. 1)."""
    return np.broadcast_to(1 - p[:, :1], p[:, 1:].shape)


@define(PhiRule, PAPER)
def topk(p: Floats) -> Floats:
    """The same number of classes for every row (section 2.2)."""
    c = p.shape[1]
    return np.broadcast_to((c - np.arange(1, c)) / c, p[:, 1:].shape)


@define(PhiRule, "Romano, Sesia and Candès 2020", name="aps")
@define(PhiRule, "Gupta 1965")
def cr(p: Floats) -> Floats:
    """Constant risk: add classes until those left out sum to at most t."""
    # Eq. (25), as a tail sum: 1 - cumsum would lose the small values.
    return np.cumsum(p[:, :0:-1], axis=1)[:, ::-1]


@define(PhiRule, "Ha 1997", minimises="classes", own_posterior=True)
def ha(p: Floats) -> Floats:
    """The top class, and every class whose posterior exceeds t (eq. 10)."""
    return p[:, 1:]


@define(PhiRule, "Horiuchi 1998")
def horiuchi(p: Floats) -> Floats:
    """Stop at the first large gap between two posteriors."""
    # Eq. (22). Another spelling would round into other ties.
    return 1 - (p[:, :-1] - p[:, 1:])


@define(PhiRule, "Le Capitaine and Frélicot 2009")
def lc(p: Floats) -> Floats:
    """Logical confidence: stop at the first small ratio of two posteriors."""
    # Eq. (23), with 0/0 = 1.
    return equivalence(p[:, :-1], p[:, 1:], 0.0)


@define(PhiRule, PAPER)
def entropy(p: Floats) -> Floats:
    """Stop when the mean of -p ln p over the selected classes is small."""
    # Eq. (26) as printed is never below 1, and would select every class.
    head = p[:, :-1]
    terms = -head * np.log(head, out=np.zeros_like(head), where=head > 0)
    return np.cumsum(terms, axis=1) / np.arange(1, p.shape[1])
