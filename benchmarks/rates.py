"""The slope of the risk against the number of samples, beside Theorem 3's exponent.

The repeats are independent, and run in local processes (`--jobs`) or on a Dask cluster
(`--scheduler`). The seeds are fixed, so the figures do not depend on where they ran. At the three
smallest sizes, the first repeats take their risk from compiled weights.
"""

import argparse
import sys
from fractions import Fraction
from itertools import islice

import numpy as np

from lemmaformer.builders.regression.estimator import TOLERANCE
from lemmaformer.builders.regression.rates import Experiment, Trial, curves
from lemmaformer.checker.executors import run_tasks
from lemmaformer.errors import InputError

SHORT = [
    Experiment((1, 1), Fraction(1, 2), (16, 32, 64, 128, 256), 512),
    Experiment((1, 1), Fraction(3, 2), (16, 22, 32, 45, 64), 640),
    Experiment((1, 2), Fraction(1), (8, 10, 13, 18, 24), 1920),
]
LONG = [
    Experiment((1, 1), Fraction(1, 2), (16, 44, 111, 280, 707), 512),
    Experiment((1, 1), Fraction(1), (16, 30, 55, 100, 185), 640),
    Experiment((1, 1), Fraction(3, 2), (16, 25, 40, 63, 100), 640),
    Experiment((1, 2), Fraction(1), (8, 12, 17, 26, 38), 1920),
    Experiment((1, 2), Fraction(3, 2), (8, 11, 14, 19, 26), 2560),
    Experiment((1, 2), Fraction(2), (8, 10, 13, 17, 22), 2560),
    Experiment((2, 2), Fraction(2), (3, 4, 5, 6), 3900),
]


def run(task: tuple[Experiment, int, int]) -> Trial:
    experiment, step, repeat = task
    return experiment.trial(step, repeat, compiled=step < 3 and repeat < 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true", help="more pairs, up to a million samples")
    parser.add_argument("--repeats", type=int, default=5, help="draws at each size (default: 5)")
    parser.add_argument("--jobs", type=int, default=1, help="local processes (default: 1)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler to run on")
    options = parser.parse_args()
    if min(options.repeats, options.jobs) < 1:
        parser.error("--repeats and --jobs must be 1 or more")

    print("The first three slopes should be within 0.06 of theory, and the two controls not.")
    if options.long:
        print("At dn = 4 they are not: the cells at the faces still dominate.")
    print(f"The gap between weights and stand-in should be below {float(TOLERANCE):.1e}.\n")
    print(
        "dn gamma  largest m  theory  schedule  noiseless  best K  fixed K  half exponent      gap"
    )
    for e in LONG if options.long else SHORT:
        _ = e.sigma  # calibrated once here, and sent along with each task
        steps = range(len(e.grids))
        tasks = [(e, step, repeat) for step in steps for repeat in range(options.repeats)]
        trials = list(run_tasks(run, tasks, jobs=options.jobs, scheduler=options.scheduler))
        waiting = iter(trials)
        risks = curves([list(islice(waiting, options.repeats)) for _ in steps])
        slopes = "".join(
            f"{np.polyfit(np.log(e.sizes), np.log(curve), 1)[0]:{len(name) + 2}.3f}"
            for name, curve in risks.items()
        )
        gap = max(trial.disagreement or 0 for trial in trials)
        start = f"{e.D:2}{e.gamma!s:>6}{e.sizes[-1]:11,}{float(e.exponent):8.3f}"
        print(f"{start}{slopes}{gap:9.1e}", flush=True)


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
