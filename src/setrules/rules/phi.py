"""The ambiguity functions phi of Le Capitaine 2014, eq. (24).

Each takes posteriors p of shape (n, c), sorted downwards in every row, and returns
phi_1 ... phi_{c-1}. The rule selects the first i classes for the least i with phi_i <= t.
"""

import numpy as np

from setrules.base.arrays import Floats
from setrules.rules.equivalence import equivalence


def chow(p: Floats) -> Floats:
    """One class or all of them (Prop. 1)."""
    return np.broadcast_to(1 - p[:, :1], p[:, 1:].shape)


def topk(p: Floats) -> Floats:
    """The same number of classes for every row (section 2.2)."""
    c = p.shape[1]
    return np.broadcast_to((c - np.arange(1, c)) / c, p[:, 1:].shape)


def cr(p: Floats) -> Floats:
    """Constant risk, eq. (25), as a tail sum: 1 - cumsum would lose the small values."""
    return np.cumsum(p[:, :0:-1], axis=1)[:, ::-1]


def ha(p: Floats) -> Floats:
    """Ha's rule, eq. (10)."""
    return p[:, 1:]


def horiuchi(p: Floats) -> Floats:
    """Horiuchi's rule, eq. (22). Another spelling would round into other ties."""
    return 1 - (p[:, :-1] - p[:, 1:])


def lc(p: Floats) -> Floats:
    """Logical confidence, eq. (23), with 0/0 = 1."""
    return equivalence(p[:, :-1], p[:, 1:], 0.0)


def entropy(p: Floats) -> Floats:
    """Mean of -p_j ln p_j over j <= i. Eq. (26) is never below 1, so it selects every class."""
    head = p[:, :-1]
    terms = -head * np.log(head, out=np.zeros_like(head), where=head > 0)
    return np.cumsum(terms, axis=1) / np.arange(1, p.shape[1])


def pe(p: Floats, lam: float = 0.0) -> Floats:
    """Probabilistic equivalence, eq. (34)."""
    return equivalence(p[:, :-1], p[:, 1:], lam)
