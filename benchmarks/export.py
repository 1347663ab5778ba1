"""Exports with a proof: `python benchmarks/export.py [FILE]`.

FILE is a list of formulas, as for `formulas.py`, and ε is a share of each one's range. Times are
CPU seconds for `export_network`, without start-up and without building the network.
"""

import argparse
import json
import time
from fractions import Fraction
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from lemmaformer import approximate, export_network
from lemmaformer.checker.rounding import Format
from lemmaformer.exchange.encoder import encoder_of

OF_TOKENS = {"softmean(-(x1_t-x1_k)^2/0.1, x2_k)": 2, "max(x1_k)": 1}


def report(title: str, networks: dict[str, Any], dtype: str, bert: bool = False) -> None:
    refused, seconds = [], []
    for name, network in networks.items():
        with TemporaryDirectory() as folder:
            path, start = Path(folder, "bert" if bert else "n.onnx"), time.process_time()
            architecture = "bert" if bert else None
            proof = export_network(
                network, path, dtype=dtype, force=True, architecture=architecture
            )
        seconds.append(time.process_time() - start)
        refused += [name] * (not proof)
    print(
        f"{title}, {dtype}{', BERT' * bert}: {len(networks) - len(refused)} of {len(networks)} "
        f"proved, median {median(seconds):.2f} s, longest {max(seconds):.2f} s.",
        *refused[:10],
        flush=True,
    )


def from_file(path: Path, share: Fraction) -> dict[str, Any]:
    return {
        row["name"]: approximate(
            row["formula"], variables=row["variables"], eps=share * Fraction(str(row["range"]))
        )
        for row in json.loads(path.read_text(encoding="utf-8"))
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path)
    path = parser.parse_args().file
    report("start-up", {"x": approximate("x11^2", shape="1x1", eps=0.1)}, "float64")
    for n in (64, 640):
        networks = {f: approximate(f, shape=(d, n), eps=1e-3) for f, d in OF_TOKENS.items()}
        for dtype in ("float64", "float32"):
            report(f"{n} tokens", networks, dtype)
    if path:
        report("ε = 1e-6", from_file(path, Fraction(1, 10**6)), "float64")
        networks = from_file(path, Fraction(1, 1000))
        for bert in (False, True):
            for dtype in ("float64", "float32"):
                report("ε = 1e-3", networks, dtype, bert)
        sizes = [encoder_of(network, Format(53))[1] for network in networks.values()]
        for key in ("layers", "width", "parameters"):
            print(f"The median encoder's {key}: {median(getattr(s, key) for s in sizes):,}")


if __name__ == "__main__":
    main()
