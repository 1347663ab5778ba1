"""Random formulas, and the sampled error of a network, for the tests of the formula compiler."""

import random
from fractions import Fraction

import numpy as np

from lemmaformer.builders.compiler.compiler import compile_formula
from lemmaformer.checker.bounds import require_defined
from lemmaformer.checker.bounds.sampling import in_floats
from lemmaformer.checker.bounds.tokens import entries
from lemmaformer.checker.language.parser import parse_targets
from lemmaformer.checker.language.variables import read_domain
from lemmaformer.evaluate import forward_batch

FORMS = [
    *("({a}+{b})", "({a}-2*{b})", "({a}*{b})", "({a}*{b}*{c})", "(pi*{a}+{b}/3)", "({a})^2"),
    *("({a})^3", "{a}/(1+({b})^2)", "({a}/(2+sin({b})))", "(-exp({a}/4)*{b}/(2+cos({c})))"),
    *("sin({a})", "cos(7*{a})", "tanh({a})", "atan({a})", "erf({a})", "softplus({a})"),
    *("sigmoid({a})", "sqrt(abs({a}))", "sqrt(1+({a})^2)", "log(2+({a})^2)", "asin(sin({a}))"),
    *("abs({a})", "relu({a})", "max({a},{b})", "min({a},{b},1)", "(3+tanh({a}))^tanh({b})"),
    "(1/(exp({a}/4)*(2+sin({b}))+3*cosh({c}/4)))",
]
REDUCTIONS = ["mean({k})", "sum({k})", "max({k})", "min({k})", "softmean({j}/4,{k})"]


def random_formula(seed, tokens=False):
    """A formula without poles, and the options that give its box."""
    generator = random.Random(seed)

    def grow(depth, leaves):
        if depth == 0 or generator.random() < 0.1:
            return generator.choice(leaves)
        if tokens and generator.random() < 0.35:
            inner = ["x1_k", "x2_k", "x1_k", "(x1_t-x1_k)", "(x2_t*x1_k)", "x12"]
            form = generator.choice(REDUCTIONS)
            return form.format(j=grow(depth - 1, inner), k=f"({grow(depth - 1, inner)}+x2_k)")
        return generator.choice(FORMS).format(**{name: grow(depth - 1, leaves) for name in "abc"})

    if tokens:
        return grow(2, ["x1_t", "x2_t", "x21", "mean(x1_k)"]), {"shape": "2x3", "domain": (-1, 1)}
    box = {"a": (1, 2), "b": (-1, 1.5), "c": (-3, -0.5)}
    return grow(generator.choice([2, 3]), ["a", "b", "c", "a", "c"]), {"variables": box}


def read(texts, **options):
    targets = parse_targets([texts] if isinstance(texts, str) else texts, read_domain(**options))
    for f in targets:
        require_defined(f)
    return targets


def compiled(texts, eps, **options):
    targets = read(texts, **options)
    return compile_formula(targets, Fraction(eps)), targets


def points(domain, count=600):
    """Seeded inputs, flattened row by row. A quarter are corners, and a quarter lie on faces."""
    generator = np.random.default_rng(0)
    shares = generator.random((count, len(domain.box)))
    shares[: count // 4] = shares[: count // 4].round()
    shares[-count // 4 :] = np.clip(2 * shares[-count // 4 :] - 0.5, 0, 1)
    low, high = np.array(domain.box, dtype=float).T
    return low + shares * (high - low)


def true_values(targets, X):
    """An array (point, row, token), by the reductions written out."""
    n = targets[0].shape[1]
    values = np.array([in_floats(f, X.T) for f in entries(targets)]).T
    return values.reshape(len(X), -1, min(n, values.shape[1]))


def sampled_error(network, targets, dtype="float64", count=600):
    X = points(targets[0].domain, count)
    outputs = forward_batch(network, X.reshape(len(X), *targets[0].shape), dtype)
    return float(abs(outputs - true_values(targets, X)).max())
