"""`lemmaformer check`: its wall time with two jobs and without Coq, for each group of notebooks."""

import time

from lemmaformer import check
from lemmaformer.evidence.suite.catalogue import find

STATISTICS = [
    *(f"minimax/lemma-{k}" for k in (4, 5, *range(21, 31))),
    "minimax/proposition-2",
    "minimax/theorem-3",
]


def timed(name: str, ids: list[str], target: str) -> float:
    start = time.perf_counter()
    verdicts = check(ids, jobs=2, formal="off")
    seconds = time.perf_counter() - start
    assert all(verdict.verdict != "failed" for verdict in verdicts)
    print(f"{name:28}{len(ids):3} notebooks {seconds:5.0f} s  {target}", flush=True)
    return seconds


if __name__ == "__main__":
    ids = [notebook.id for notebook in find() if notebook.id]
    minimax = [id for id in ids if id.startswith("minimax/")]
    total = sum(
        [
            timed("approximation", [id for id in minimax if id not in STATISTICS], "(target 240)"),
            timed("statistics", STATISTICS, "(target 180)"),
            timed("Lipschitz, and extensions", [id for id in ids if id not in minimax], ""),
        ]
    )
    print(f"{'together':28}{len(ids):3} notebooks {total:5.0f} s  (target 480)")
