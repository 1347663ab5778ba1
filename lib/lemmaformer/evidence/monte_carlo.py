"""Probabilities and means, estimated from independent draws with a confidence bound.

An estimate alone decides nothing. A claim holds if the whole confidence interval agrees with it,
is refuted if none of it does, and is otherwise undecided. Either answer is wrong with probability
at most `doubt`, and the grade is always `sample`.
"""

import math
from typing import Any

import numpy as np
from scipy.special import betainccinv, betaincinv

from lemmaformer.errors import InputError
from lemmaformer.evidence.outcome import Outcome

DOUBT = 1e-9


def probability_at_most(events: Any, bound: Any, *, doubt: float = DOUBT) -> Outcome:
    """Check P(event) ≤ bound, given one truth value for each independent draw.

    >>> probability_at_most([True] * 100 + [False] * 900, 0.2)
    holds (Monte Carlo: 1,000 draws, doubt 1e-09)
    """
    return _decide(*probability_interval(events, doubt=doubt), bound, len(events), doubt)


def probability_interval(events: Any, *, doubt: float = DOUBT) -> tuple[float, float]:
    """Return Clopper and Pearson's exact bounds. Each fails with probability at most `doubt`."""
    draws = _draws(events, doubt)
    if draws.dtype != bool:
        raise InputError("events must be truth values, one a draw, such as `samples >= u`.")
    hits, misses = int(draws.sum()), int((~draws).sum())
    low = betaincinv(hits, misses + 1, doubt) if hits else 0.0
    high = betainccinv(hits + 1, misses, doubt) if misses else 1.0
    return float(low), float(high)


def mean_at_most(samples: Any, bound: Any, *, spread: float, doubt: float = DOUBT) -> Outcome:
    """Check E[Z] ≤ bound, given independent draws of Z.

    The caller must know that Z - E[Z] is sub-Gaussian with the parameter `spread`: half the
    length of Z's range will do. The interval is then Hoeffding's.
    """
    draws = _draws(samples, doubt)
    if not spread > 0:
        raise InputError(f"the spread must be positive, not {spread}.")
    mean = float(draws.mean())
    margin = spread * math.sqrt(-2 * math.log(doubt) / len(draws))
    return _decide(mean - margin, mean + margin, bound, len(draws), doubt)


def _draws(values: Any, doubt: float) -> np.ndarray:
    if not 0 < doubt < 0.5:
        raise InputError(f"the doubt must lie between 0 and 1/2, such as 1e-9, not {doubt}.")
    draws = np.asarray(values)
    if draws.ndim != 1 or not draws.size or not np.isfinite(draws).all():
        raise InputError("Monte Carlo needs a flat list of finite values, one a draw.")
    return draws


def _decide(low: float, high: float, bound: Any, count: int, doubt: float) -> Outcome:
    limit = float(bound)
    status: Any = "holds" if high <= limit else "refuted" if low > limit else "undecided"
    detail = f"{count:,} draws, doubt {doubt:g}"
    refutation = "" if status == "holds" else f"the interval is [{low:.4g}, {high:.4g}]"
    return Outcome(status, "sample", "Monte Carlo", detail=detail, refutation=refutation)
