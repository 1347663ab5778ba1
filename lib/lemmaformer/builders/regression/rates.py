"""The experiment behind Theorem 3: how the estimator's risk falls as the samples grow.

The grids K come first, and the sample sizes follow as m ∝ K^(2γ+D), so no K is rounded. On this
schedule the variance alone has the predicted slope, whatever the target. So a trial also measures
the risk without noise, which is all bias, and at other grids, to find the best one.

The compiled networks have too many zeros for Theorem 3's class. They lie in the class of the
notebook `one_layer_rate`, which counts nonzero weights, and `standing` measures them for it.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from lemmaformer.builders.regression.estimator import Design, Estimator, estimate
from lemmaformer.builders.regression.least_squares import Array
from lemmaformer.evaluate import forward_batch
from lemmaformer.network import Transformer, measure

SWEEP = (0.5, 0.7, 1, 1.4, 2)  # the grids tried for the best one, as multiples of the schedule's
TEST_POINTS = 3000
SHRINKAGE = 2.0**-12  # plain least squares, but for a cell with too few samples to decide
SMALL = 2.0**-10  # a noise too small to be truncated
CENTRE = (1 / 3, 2 / 3)  # from K = 3 on, no cell that meets this range is cut by the cube's faces


def target(points: Array, gamma: Fraction) -> Array:
    """A function of smoothness γ, within ±1/2, at each row of `points`.

    For a whole γ it is one cosine. Otherwise it is the lacunary series of the waves
    2^(-jγ/2) cos(π 2^(j/2) <u_j, x> + φ_j), j < 24, with seeded directions u_j and phases φ_j.
    That is no smoother than γ at any scale that the experiment's grids resolve.
    """
    random, terms = np.random.default_rng(0), 1 if gamma.denominator == 1 else 24
    frequencies = 2 ** (np.arange(terms) / 2)
    amplitudes = frequencies ** -float(gamma)
    total = np.zeros((len(points), 1))
    for frequency, amplitude in zip(frequencies, amplitudes / amplitudes.sum() / 2, strict=True):
        u, phase = random.normal(size=(points.shape[1], 1)), random.uniform(0, 2 * np.pi)
        along = np.einsum("ri,io->ro", points, u / np.linalg.norm(u))
        total += amplitude * np.cos(np.pi * frequency * along + phase)
    return total


@dataclass(frozen=True)
class Trial:
    """Risks from one draw of the samples."""

    scheduled: float
    noiseless: float
    sweep: tuple[float, ...]  # one for each multiple in SWEEP
    fixed_grid: float  # a control: K stays as it was at the smallest m
    half_exponent: float  # a control: K grows half as fast, in logarithms, as it should
    disagreement: float | None  # the most that weights and stand-in differed, if weights ran


@dataclass(frozen=True)
class Standing:
    """One compiled network, in the terms of the theorem on one attention layer."""

    attention_layers: int
    depth: int  # of its deepest block
    largest: Fraction  # of all its other sizes, and of its weights
    nonzero: int
    dense: int  # its weights, zeros included
    slack: float  # by how much its loss on the samples exceeds the target's own
    risk: float


@dataclass(frozen=True)
class Experiment:
    """Inputs of one shape, a smoothness, the grids K, and the samples for the first of them."""

    shape: tuple[int, int]
    gamma: Fraction
    grids: Sequence[int]
    first_size: int

    @property
    def D(self) -> int:
        return math.prod(self.shape)

    @property
    def exponent(self) -> Fraction:
        """The minimax slope of log risk against log m."""
        return -2 * self.gamma / (2 * self.gamma + self.D)

    @property
    def sizes(self) -> list[int]:
        power = float(2 * self.gamma + self.D)
        return [round(self.first_size * (K / self.grids[0]) ** power) for K in self.grids]

    @cached_property
    def sigma(self) -> float:
        """The noise at which the first grid is the best: squared bias over variance is D/(2γ)."""
        random = np.random.default_rng(0)
        bias = variance = 0.0
        for _ in range(8):
            x, test = random.random((self.first_size, self.D)), random.random((TEST_POINTS, self.D))
            signal = self.fitted(self.grids[0], x, target(x, self.gamma))
            noise = self.fitted(self.grids[0], x, SMALL * random.normal(size=(len(x), 1)))
            bias += np.mean((signal(test) - target(test, self.gamma)) ** 2)
            variance += np.mean((noise(test) / SMALL) ** 2)
        return math.sqrt(bias / variance * 2 * self.gamma / self.D)

    def fitted(self, K: int, x: Array, y: Array) -> Estimator:
        """Least squares of degree ⌈γ⌉ - 1 on K intervals an axis."""
        return estimate(Design(K, math.ceil(self.gamma) - 1, SHRINKAGE, (True,) * self.D), x, y)

    def standing(self, step: int, repeat: int, *, K: int | None = None) -> Standing:
        """Measure and run the weights of that trial's network, or those for another grid `K`."""
        x, y, test = self._draw(step, repeat)
        network = self._compiled(self.fitted(self.grids[step] if K is None else K, x, y))
        sizes = measure(network)
        depths, widths = zip(*sizes.size_tuple[::2], strict=True)
        heads = [size for pair in sizes.size_tuple[1::2] for size in pair]
        return Standing(
            attention_layers=len(network.attentions),
            depth=max(depths),
            largest=Fraction(max(sizes.weight_bound, *sizes.dimension_vector, *widths, *heads)),
            nonzero=sizes.nonzero_parameters,
            dense=sizes.parameters,
            slack=_distance(self._run(network, x), y) - _distance(target(x, self.gamma), y),
            risk=_distance(self._run(network, test), target(test, self.gamma)),
        )

    def sources(self, step: int, repeats: int) -> dict[str, float]:
        """The stand-in's mean risk, its bias alone and its variance alone, over the first trials.

        Each is taken over the whole cube, and as "central …" over the `CENTRE` of every axis.
        """
        found: dict[str, list[float]] = defaultdict(list)
        for repeat in range(repeats):
            x, y, test = self._draw(step, repeat)
            clean = target(x, self.gamma)
            noisy, signal, noise = (
                self.fitted(self.grids[step], x, labels)
                for labels in (y, clean, SMALL * (y - clean))
            )
            for region, points in (("", test), ("central ", np.interp(test, (0, 1), CENTRE))):
                truth = target(points, self.gamma)
                found[f"{region}risk"].append(_distance(noisy(points), truth))
                found[f"{region}bias"].append(_distance(signal(points), truth))
                found[f"{region}variance"].append(float(np.mean((noise(points) / SMALL) ** 2)))
        return {name: float(np.mean(values)) for name, values in found.items()}

    def trial(self, step: int, repeat: int, *, compiled: bool) -> Trial:
        """Draw the samples for the step's grid. `compiled` takes `scheduled` from real weights."""
        K, first = self.grids[step], self.grids[0]
        x, y, test = self._draw(step, repeat)
        clean, truth = target(x, self.gamma), target(test, self.gamma)

        def risk(outputs: Array) -> float:
            return _distance(outputs, truth)

        sweep, slow = [round(K * factor) for factor in SWEEP], round(math.sqrt(K * first))
        estimators = {k: self.fitted(k, x, y) for k in {*sweep, first, slow}}
        outputs = {k: estimator(test) for k, estimator in estimators.items()}
        disagreement = None
        if compiled:
            real = self._run(self._compiled(estimators[K]), test)
            disagreement, outputs[K] = float(abs(real - outputs[K]).max()), real
        return Trial(
            scheduled=risk(outputs[K]),
            noiseless=risk(self.fitted(K, x, clean)(test)),
            sweep=tuple(risk(outputs[k]) for k in sweep),
            fixed_grid=risk(outputs[first]),
            half_exponent=risk(outputs[slow]),
            disagreement=disagreement,
        )

    def _draw(self, step: int, repeat: int) -> tuple[Array, Array, Array]:
        """A trial's inputs, their noisy labels, and its test points."""
        random, m = np.random.default_rng([1, step, repeat]), self.sizes[step]
        x, test = random.random((m, self.D)), random.random((TEST_POINTS, self.D))
        return x, target(x, self.gamma) + self.sigma * random.normal(size=(m, 1)), test

    def _compiled(self, estimator: Estimator) -> Transformer:
        return estimator.network(self.shape, domain=((Fraction(0), Fraction(1)),) * self.D)

    def _run(self, network: Transformer, points: Array) -> Array:
        outputs: Array = forward_batch(network, points.reshape(-1, *self.shape))[:, 0, :1]
        return outputs


def _distance(first: Array, second: Array) -> float:
    return float(np.mean((first - second) ** 2))


def curves(trials: Sequence[Sequence[Trial]]) -> dict[str, list[float]]:
    """Mean risks against m, from the repeated trials at each m."""

    def mean(name: str) -> Array:
        return np.array([np.mean([getattr(t, name) for t in step], axis=0) for step in trials])

    return {
        "schedule": mean("scheduled").tolist(),
        "noiseless": mean("noiseless").tolist(),
        "best K": mean("sweep").min(axis=1).tolist(),
        "fixed K": mean("fixed_grid").tolist(),
        "half exponent": mean("half_exponent").tolist(),
    }
