"""The papers' Coq proofs from an empty cache, with two jobs: their times and peak memory.

The folder `networks`, which only `certify --coq` needs, is left out.
"""

import os
import resource
import sys
import time
from tempfile import TemporaryDirectory

from lemmaformer.evidence.coq_sources import Development
from lemmaformer.evidence.suite.coq import INSTALL, Installation, building, installed
from lemmaformer.files import bundled


def build_from_nothing(coq: Installation) -> None:
    development = Development(bundled("proofs") / "formal")
    papers = [place for place in development.sources if not place.startswith("networks/")]
    with TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"] = cache
        with building(development, coq, jobs=2) as build:
            for name, step in ("coqc", build.compile), ("coqchk", build.recheck):
                start, spent = time.perf_counter(), sum(os.times()[:4])
                step(papers)
                wall, spent = time.perf_counter() - start, sum(os.times()[:4]) - spent
                print(f"{name}: {wall:.0f} s, and {spent:.0f} s of CPU time", flush=True)
    assert build.faults == {}
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"{len(papers)} files; the largest process took {megabytes:.0f} MB")


if __name__ == "__main__":
    if coq := installed():
        build_from_nothing(coq)
    else:
        print(f"Coq is not installed: {INSTALL}")
