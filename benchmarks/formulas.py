"""The formula compiler: `python benchmarks/formulas.py [FILE]`.

FILE is a JSON list of formulas, each like
`{"name": "I.12.1", "formula": "mu*N", "variables": {"mu": [1, 5], "N": [1, 5]}, "range": 24}`.
ε is a share of `range`. Without a file, only the fixed targets and the long formulas are run.

Each case has a fresh process. Times are CPU seconds, without start-up, and memory is the peak.
Errors in float32, and the MLP's, are sampled at 4,000 seeded points, a quarter of them corners.
The MLP has two equal hidden layers and at least as many weights as the compiled network. It is
trained on one thread, on fresh batches, with inputs and outputs scaled to about [-1, 1].
"""

import argparse
import json
import random
import resource
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from importlib import import_module
from itertools import count
from math import cos, exp, pi, prod
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from _alone import alone

from lemmaformer import approximate, certify_network, measure
from lemmaformer.checker.bounds.sampling import in_floats
from lemmaformer.checker.bounds.tokens import entries
from lemmaformer.checker.language.parser import parse
from lemmaformer.checker.language.variables import read_domain
from lemmaformer.evaluate import forward_batch

COARSE, FINE = Fraction(1, 10**3), Fraction(1, 10**6)
POINTS, BATCH, RATE = 4000, 256, 1e-2
GENZ_INPUTS = 32

BOREHOLE = "2*pi*Tu*(Hu-Hl)/(log(r/rw)*(1+2*L*Tu/(log(r/rw)*rw^2*Kw)+Tu/Tl))"
BOREHOLE_BOX = {
    "rw": (0.05, 0.15),
    "r": (100, 50_000),
    "Tu": (63_070, 115_600),
    "Hu": (990, 1110),
    "Tl": (63.1, 116),
    "Hl": (700, 820),
    "L": (1120, 1680),
    "Kw": (9855, 12_045),
}


@dataclass(frozen=True)
class Case:
    name: str
    formula: str
    range: float
    options: dict[str, Any] = field(default_factory=dict)

    def eps(self, share: Fraction) -> Fraction:
        return share * Fraction(f"{self.range:.3g}")

    def samples(self, size: int) -> tuple[Any, Any]:
        """Inputs of the shape (size, d, n), and the first entry of the output."""
        domain = read_domain(**self.options)
        low, high = np.array(domain.box, dtype=float).T
        shares = np.random.default_rng(size).random((size, len(low)))
        shares[: size // 4] = shares[: size // 4].round()
        X = low + shares * (high - low)
        f = entries([parse(self.formula, domain)])[0]
        return X.reshape(size, *domain.shape), in_floats(f, X.T)


def compiled(case: Case, share: Fraction) -> dict[str, float]:
    eps, start = case.eps(share), time.process_time()
    network = approximate(case.formula, eps=eps, construction="formula", **case.options)
    built = time.process_time()
    certificate = certify_network(network, case.formula, eps=eps, timeout=0, **case.options)
    certified = time.process_time()
    usage = resource.getrusage(resource.RUSAGE_SELF)
    X, y = case.samples(POINTS)
    return {
        "nonzeros": measure(network).nonzero_parameters,
        "build": built - start,
        "certify": certified - built,
        "megabytes": usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
        "proved": bool(certificate),
        "bound": float((certificate.bound or 0) / eps),
        "float32": abs(forward_batch(network, X, "float32")[:, 0, 0] - y).max() / float(eps),
    }


def compact(case: Case) -> int:
    network = approximate(
        case.formula, eps=case.eps(COARSE), construction="compact", **case.options
    )
    return measure(network).nonzero_parameters


def trained(case: Case, weights: int, seconds: float) -> float:
    """The MLP's largest error, as a share of the range."""
    import torch
    from torch.nn import Linear, ReLU, Sequential

    torch.set_num_threads(1)
    torch.manual_seed(0)
    (X, y), (X_test, y_test) = case.samples(100 * POINTS), case.samples(POINTS)
    middle, spread, height = X.mean(axis=0), X.std(axis=0), y.mean()
    X, X_test = (torch.tensor((Z - middle) / spread).flatten(1).float() for Z in (X, X_test))
    y, y_test = (torch.tensor((z - height) / case.range).float()[:, None] for z in (y, y_test))
    d = X.shape[1]
    w = next(w for w in count(1) if w * (d + w + 3) + 1 >= weights)
    mlp = Sequential(Linear(d, w), ReLU(), Linear(w, w), ReLU(), Linear(w, 1))
    adam = torch.optim.Adam(mlp.parameters(), fused=True)
    start = time.process_time()
    while (done := (time.process_time() - start) / seconds) < 1:
        adam.param_groups[0]["lr"] = RATE * (1 + cos(pi * done)) / 2
        batch = torch.randint(len(X), (BATCH,))
        adam.zero_grad()
        torch.nn.functional.mse_loss(mlp(X[batch]), y[batch]).backward()
        adam.step()
    return float((mlp(X_test).detach() - y_test).abs().max())


def report(case: Case, share: Fraction) -> dict[str, float] | None:
    found = alone(compiled, case, share)
    text = ", ".join(f"{key} {value:.6g}" for key, value in found.items()) if found else "refused"
    print(f"{case.name:24} {text}", flush=True)
    return found


def genz() -> Iterator[Case]:
    """Genz's continuous families, with seeded parameters. The weights add up to `difficulty`."""
    generator, options = random.Random(0), {"shape": (GENZ_INPUTS, 1)}
    centres = [round(generator.random(), 3) for _ in range(GENZ_INPUTS)]
    raw = [generator.random() for _ in range(GENZ_INPUTS)]

    def terms(difficulty: float, pattern: str, sign: str = "+") -> tuple[str, list[Any]]:
        """The text, and for each input its weight and its weighted distance from the far end."""
        weights = [round(difficulty * w / sum(raw), 4) for w in raw]
        rows = list(zip(count(1), weights, centres))
        text = sign.join(pattern.format(x=f"x{i}_1", a=a, u=u) for i, a, u in rows)
        return text, [(a, a * max(u, 1 - u)) for _, a, u in rows]

    yield Case("oscillatory", f"cos(2*pi*{centres[0]}+{terms(9, '{a}*{x}')[0]})", 2, options)
    text, far = terms(7.25, "1/({a}^-2+({x}-{u})^2)", "*")
    size = prod(a * a for a, _ in far) * (1 - 1 / prod(1 + t * t for _, t in far))
    yield Case("product peak", text, size, options)
    yield Case("corner peak", f"(1+{terms(1.85, '{a}*{x}')[0]})^-{GENZ_INPUTS + 1}", 1, options)
    text, far = terms(7.03, "{a}^2*({x}-{u})^2")
    yield Case("Gaussian", f"exp(-({text}))", 1 - exp(-sum(t * t for _, t in far)), options)
    text, far = terms(20.4, "{a}*abs({x}-{u})")
    yield Case("continuous", f"exp(-({text}))", 1 - exp(-sum(t for _, t in far)), options)


def fixed() -> Iterator[Case]:
    yield from genz()
    yield Case("borehole", BOREHOLE, 302, {"variables": BOREHOLE_BOX})
    yield Case("mean of sines", "mean(sin(x1_k))", 0.841, {"shape": (1, 64)})
    features = ",".join(f"x{i + 1}_1" for i in range(16))
    yield Case("max of 16", f"max({features})", 1, {"shape": (16, 1)})
    yield Case("kernel regression", "softmean(-(x1_t-x1_k)^2/0.1, x2_k)", 1, {"shape": (2, 64)})


def long(terms: int) -> Case:
    """A sum of unlike terms, on the unit cube. Its ε is that of one term times their number."""
    addends = (f"x{k + 1}_1*sin({1 + (k + 0.5) / terms:.3f}*x{k + 2}_1)" for k in range(terms))
    return Case(f"a sum of {terms} terms", "+".join(addends), terms, {"shape": (terms + 1, 1)})


def summarise(name: str, values: list[Any], of: int) -> None:
    known = [value for value in values if value is not None]
    figures = f", median {median(known):.6g}, largest {max(known):.6g}" if known else ""
    print(f"  {name}: {len(known)} of {of}{figures}", flush=True)


def from_file(path: Path, compact_seconds: int, adam_seconds: float) -> None:
    rows = json.loads(path.read_text(encoding="utf-8"))
    cases = [Case(r["name"], r["formula"], r["range"], {"variables": r["variables"]}) for r in rows]
    for share in FINE, COARSE:
        print(f"\n{path.name}, ε = {float(share):g} of the range")
        results = [(case, report(case, share)) for case in cases]
        proved = [(case, found) for case, found in results if found and found["proved"]]
        for key in "nonzeros", "build", "certify", "megabytes":
            summarise(key, [found[key] for _, found in proved], len(cases))
        print(f"  within ε in float32: {sum(found['float32'] <= 1 for _, found in proved)}")
    if compact_seconds:
        sizes = [
            (alone(compact, case, seconds=compact_seconds), f["nonzeros"]) for case, f in proved
        ]
        summarise(f"compact in {compact_seconds} s", [size for size, _ in sizes], len(sizes))
        print(f"  compact is smaller on {sum(0 < (size or 0) < own for size, own in sizes)}")
    if adam_seconds:
        import_module("torch.optim").Adam([import_module("torch").zeros(1)])  # Load it only once.
        errors = [alone(trained, case, f["nonzeros"], adam_seconds) for case, f in proved]
        summarise(f"the MLP's error / range after {adam_seconds:g} s", errors, len(errors))
        print(f"  the MLP is within ε on {sum(error <= COARSE for error in errors)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path)
    parser.add_argument("--compact-seconds", type=int, default=5, help="0 leaves it out")
    parser.add_argument("--adam-seconds", type=float, default=3, help="0 leaves it out")
    options = parser.parse_args()
    compiled(long(1), COARSE)  # Whatever is imported on first use belongs to the start-up.
    print("ε = 0.001 of the range. The bound and the error in float32 are shares of ε.")
    for case in *fixed(), long(25), long(250):
        report(case, COARSE)
    if options.file:
        from_file(options.file, options.compact_seconds, options.adam_seconds)


if __name__ == "__main__":
    main()
