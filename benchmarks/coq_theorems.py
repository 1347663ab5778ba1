"""Networks as Coq theorems: `python benchmarks/coq_theorems.py [FILE] [--share S] [--every N]`.

FILE is a list of formulas, as for `formulas.py`, and ε is the share S of each one's range. Without
a file, kernel regression is run at 4 and at 64 tokens. A time is the CPU seconds of
`certify_network` with its runs of Coq, after one run that builds our Coq library. Coq's answers
are taken out of its cache again, so that the next run measures the same work.
"""

import argparse
import json
import os
from fractions import Fraction
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from lemmaformer import approximate, certify_network
from lemmaformer.checker.coq.checking import CoqMissing
from lemmaformer.evidence.suite.coq import cache_folder

KERNEL_REGRESSION = "softmean(-(x1_t - x1_k)^2 / 0.5, x2_k)"


def measured(formula: str, eps: Fraction, options: dict[str, Any]) -> tuple[float, str]:
    """The time, and why Coq did not check the network if it did not."""
    network = approximate(formula, eps=eps, construction="formula", **options)
    kept = set(cache_folder().glob("*.txt"))
    with TemporaryDirectory() as folder:
        start = sum(os.times()[:4])
        found = certify_network(network, formula, eps=eps, coq=Path(folder, "Net.v"), **options)
        seconds = sum(os.times()[:4]) - start
    for answer in set(cache_folder().glob("*.txt")) - kept:
        answer.unlink(missing_ok=True)
    return seconds, "" if found.coq else found.reason


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path)
    parser.add_argument("--share", type=Fraction, default=Fraction(1, 1000))
    parser.add_argument("--every", type=int, default=1, help="run only every Nth formula")
    arguments = parser.parse_args()
    cases: list[tuple[str, str, Fraction, dict[str, Any]]] = [
        (f"{n} tokens", KERNEL_REGRESSION, arguments.share, {"shape": (2, n)}) for n in (4, 64)
    ]
    if arguments.file:
        cases = [
            (
                each["name"],
                each["formula"],
                arguments.share * Fraction(str(each["range"])),
                {"variables": each["variables"]},
            )
            for each in json.loads(arguments.file.read_text(encoding="utf-8"))[:: arguments.every]
        ]
    try:
        measured("x11^2", Fraction(1, 10), {"shape": (1, 1)})
    except CoqMissing as error:  # Coq is optional, and the message says how to install it.
        print(error)
        return
    times = []
    for name, formula, eps, options in cases:
        seconds, fault = measured(formula, eps, options)
        print(f"{name:12} {seconds:6.1f} s  {fault or 'checked'}", flush=True)
        times += [] if fault else [seconds]
    print(f"Coq checked {len(times)} of {len(cases)}.")
    if times:
        print(f"The median is {median(times):.1f} s, and the longest {max(times):.1f} s.")


if __name__ == "__main__":
    main()
