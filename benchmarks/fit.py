"""`fit`: its accuracy and its time beside tuned k-nearest neighbours.

Every error is that of the compiled weights, run in float64. A time is the CPU seconds of tuning,
fitting and predicting.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lemmaformer import fit
from lemmaformer.evaluate import forward_batch

Target = Callable[..., Any]

# name: (features, rows, target)
SMOOTH: dict[str, tuple[int, int, Target]] = {
    "sine": (1, 200, lambda a: np.sin(2 * np.pi * a)),
    "Runge": (1, 2000, lambda a: 1 / (1 + 100 * (2 * a - 1) ** 2)),
    "plane wave": (2, 2000, lambda a, b: np.sin(6 * a + 3 * b)),
    "ripples": (2, 5000, lambda a, b: np.sin(14 * a) * np.cos(11 * b)),
    "narrow peak": (2, 2000, lambda a, b: np.exp(-80 * ((a - 0.4) ** 2 + (b - 0.6) ** 2))),
    "ridge": (3, 2000, lambda a, b, c: np.tanh(6 * (a + b - 2 * c))),
    "product": (4, 300, lambda a, b, c, e: np.sin(3 * a + 2 * b * c) * np.exp(-e)),
    "bump": (4, 3000, lambda *x: np.exp(-8 * sum((u - 0.5) ** 2 for u in x))),
    "waves": (4, 3000, lambda a, b, c, e: np.sin(7 * a) * np.cos(6 * b) + np.sin(5 * c * e)),
}
NOISE = 0.2


def by_weights(x: Any, y: Any, queries: Any) -> Any:
    return forward_batch(fit(x, y).network, queries[:, :, None])[:, 0, 0]


def by_neighbours(x: Any, y: Any, queries: Any) -> Any:
    counts = [k for k in (1, 2, 3, 5, 8, 12, 18, 27, 40, 60, 90, 135) if k < len(x) / 2]
    grid = {
        "kneighborsregressor__n_neighbors": counts,
        "kneighborsregressor__weights": ["uniform", "distance"],
    }
    model = make_pipeline(StandardScaler(), KNeighborsRegressor())
    folds = KFold(5, shuffle=True, random_state=0)
    search = GridSearchCV(model, grid, cv=folds, scoring="neg_mean_squared_error")
    return search.fit(x, y).predict(queries)


def compare(name: str, splits: list[tuple[Any, Any, Any, Any]]) -> None:
    errors, seconds = [], []
    for method in by_weights, by_neighbours:
        start = time.process_time()
        squares = [np.mean((method(x, y, asked) - truth) ** 2) for x, y, asked, truth in splits]
        errors.append(np.mean(squares))
        seconds.append(time.process_time() - start)
    ours, theirs = errors
    times = "{:8.2f}{:8.2f}".format(*seconds)
    print(f"{name:44}{ours:10.3g}{theirs:10.3g}{ours / theirs:8.2f}{times}", flush=True)


def accuracy() -> None:
    print(f"{'mean squared error':44}{'fit':>10}{'k-NN':>10}{'ratio':>8}{'seconds':>16}")
    for name, (features, rows, f) in SMOOTH.items():
        random = np.random.default_rng(0)
        x, queries = random.random((rows, features)), random.random((1000, features))
        y = f(*x.T) + NOISE * random.normal(size=rows)
        title = f"{name}, dn = {features}, {rows:,} rows"
        compare(title, [(x, y, queries, f(*queries.T))])
    for name in ("narrow peak", "bump"):
        features, rows, f = SMOOTH[name]
        random = np.random.default_rng(0)
        x, queries = (random.lognormal(-1, 0.7, (count, features)) for count in (rows, 1000))
        y, truth = f(*x.T) + NOISE * random.normal(size=rows), f(*queries.T)
        compare(f"{name}, log-normal features", [(x, y, queries, truth)])
        logs = (np.log(x), y, np.log(queries), truth)
        compare(f"{name}, their logarithms", [logs])
    iris, wine, cancer = datasets.load_iris(), datasets.load_wine(), datasets.load_breast_cancer()
    for name, (x, y) in {
        "diabetes: progression, dn = 10": datasets.load_diabetes(return_X_y=True),
        "iris: petal width, dn = 3": (iris.data[:, :3], iris.data[:, 3]),
        "iris: species as 0, 1, 2, dn = 4": (iris.data, iris.target),
        "wine: cultivar as 0, 1, 2, dn = 10": (wine.data[:, :10], wine.target),
        "breast cancer: diagnosis as 0, 1, dn = 10": (cancer.data[:, :10], cancer.target),
    }.items():
        folds = KFold(3, shuffle=True, random_state=0).split(x)
        compare(name, [(x[a], y[a], x[b], y[b]) for a, b in folds])


if __name__ == "__main__":
    accuracy()
