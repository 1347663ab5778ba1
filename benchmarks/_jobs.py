"""What `features.py` times: each feature as a command and as a call, and the inputs for them.

The texts are templates. `{n}` is the job's size, and `{k}` is 0 for the small input and 1 for the
large one, so that a job can read what an earlier job wrote. `{sum}` is a sum of n unlike terms.
"""

import csv
import json
import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Job:
    name: str
    unit: str
    """What the sizes count."""
    sizes: tuple[Any, ...]
    command: str = ""
    call: str = ""
    setup: str = ""
    """Python that runs before each call, and is not timed."""

    @property
    def needs_torch(self) -> bool:
        return "torch" in self.setup or "to_encoder" in self.call

    def filled(self, template: str, k: int) -> str:
        n = self.sizes[k]
        count = range(1, n + 1) if "{sum}" in template else ()
        terms = (f"x{i}_1*tanh({1 + i / 128}*x{i + 1}_1)" for i in count)
        return template.format(n=n, k=k, sum="+".join(terms), inputs=len(count) + 1)


WAVE, KERNEL = "cos(2*x11-x12)/2", "softmean(-(x1_t-x1_k)^2/0.1, x2_k)"
TERMS, FINE, COARSE = (10, 100), (4e-3, 4e-4), (0.2, 0.02)
ENCODER = """
import torch
layer = torch.nn.TransformerEncoderLayer(32, 4, 64, batch_first=True)
model = torch.nn.TransformerEncoder(layer, {n}, enable_nested_tensor=False)
"""
LEMMA = """
import sympy
from lemmaformer.evidence import ALL, Statement, smt
x, y = sympy.symbols("x y", real=True)
lemma = Statement("bound-{k}", title="A bound", parts={{"bound": "2xy ≤ x² + y² + {k}"}})
lemma.claim("bound", "it holds", smt(2 * x * y <= x**2 + y**2 + {k}, sizes=ALL))
lemma.control("bound", "not with 3xy", smt(3 * x * y <= x**2 + y**2 + {k}, sizes=ALL))
lemma.verdict("It holds.")
"""


def on_network(name: str, unit: str, sizes: Any, file: str, command: str, call: str) -> Job:
    """A job on a weight file, which is `FILE` in the command and `network` in the call."""
    return Job(name, unit, sizes, command.replace("FILE", file), call, f"network = load('{file}')")


def on_grid(construction: str, sizes: tuple[float, float]) -> Iterator[Job]:
    file = construction + "{k}.json"
    yield Job(
        f"approximate {construction}",
        "as ε",
        sizes,
        f"approximate {WAVE} --shape 1x2 --eps {{n}} --smoothness 2 "
        f"--construction {construction} -o {file}",
        f"approximate('{WAVE}', shape='1x2', eps={{n}}, smoothness=2, "
        f"construction='{construction}')",
    )
    command = f"certify FILE {WAVE} --eps {{n}} --jobs 1"
    call = f"assert certify_network(network, '{WAVE}', eps={{n}})"
    yield on_network(f"certify {construction}", "as ε", sizes, file, command, call)


def on_table(verb: str, suffix: str, sizes: tuple[int, int]) -> Job:
    table = f"rows{{n}}.{suffix}"
    command = f"{verb} {table} -o {verb}_{suffix}{{k}}.json"
    return Job(f"{verb} {suffix}", "rows", sizes, command, f"{verb}('{table}')")


def evaluating(name: str, file: str, sizes: tuple[int, int], shape: tuple[int, int]) -> Job:
    (d, n), points = shape, "points{}x{}_{{n}}.csv".format(*shape)
    setup = (
        f"network = load('{file}'); import numpy\n"
        f"X = numpy.loadtxt('{points}', delimiter=',', skiprows=1).reshape(-1, {d}, {n})"
    )
    call = "predict(network, X)"
    return Job(f"eval {name}", "rows", sizes, f"eval {file} {points}", call, setup)


def on_notebooks(verb: str, word: str, argument: str) -> Job:
    command = f"{verb} {word} --proofs lemmas{{n}}.d --formal off"
    call = f"{verb}({argument}proofs='lemmas{{n}}.d', formal='off')"
    return Job(verb, "notebooks", (1, 10), command, call)


def exporting(name: str, unit: str, sizes: Any, suffix: str) -> Iterator[Job]:
    model = f"{name}{{k}}.{suffix}"
    command, call = f"export FILE -o {model}", f"export_network(network, 'out.{suffix}')"
    yield on_network(f"export {name} {suffix}", unit, sizes, name + "{k}.json", command, call)
    command, call = f"import {model} -o out.json", f"import_network('{model}')"
    yield Job(f"import {name} {suffix}", unit, sizes, command, call)


JOBS = [
    Job("start-up", "run", (1,), "--help"),
    Job(
        "approximate formula",
        "terms",
        TERMS,
        "approximate {sum} --shape {inputs}x1 --eps {n}e-3 -o formula{k}.json",
        "approximate('{sum}', shape='{inputs}x1', eps={n}e-3)",
    ),
    on_network(
        "certify formula",
        "terms",
        TERMS,
        "formula{k}.json",
        "certify FILE {sum} --eps {n}e-3 --jobs 1",
        "assert certify_network(network, '{sum}', eps={n}e-3)",
    ),
    *on_grid("compact", FINE),
    *on_grid("paper", COARSE),
    Job(
        "approximate any length",
        "as ε",
        (1e-3,),
        f"approximate '{KERNEL}' --shape 2xn --eps {{n}} -o kernel.json",
        f"approximate('{KERNEL}', shape='2xn', eps={{n}})",
    ),
    on_table("memorize", "csv", (1000, 10_000)),
    on_table("fit", "csv", (10_000, 100_000)),
    on_table("fit", "xlsx", (10_000, 100_000)),
    Job(
        "lipschitz",
        "anchors",
        (16, 160),
        "lipschitz anchors{n}.json -o out.json",
        "lipschitz.interpolate(lipschitz.read_anchors('anchors{n}.json'))",
    ),
    evaluating("formula", "formula0.json", (200, 2000), (TERMS[0] + 1, 1)),
    evaluating("memorized", "memorize_csv0.json", (200, 2000), (2, 1)),
    evaluating("paper", "paper0.json", (20, 200), (1, 2)),
    evaluating("fit", "fit_csv0.json", (200, 2000), (2, 1)),
    on_network(
        "eval any length",
        "tokens",
        (50, 500),
        "kernel.json",
        "eval FILE points2x{n}_1.csv",
        "predict(network, [[[k / {n} for k in range({n})]] * 2])",
    ),
    on_network("info", "as ε", FINE, "compact{k}.json", "info FILE", "describe(network)"),
    on_network("load", "as ε", FINE, "compact{k}.json", "", "load('compact{k}.json')"),
    on_network("save", "as ε", FINE, "compact{k}.json", "", "save(network, 'out.json')"),
    *exporting("formula", "terms", TERMS, "onnx"),
    *exporting("compact", "as ε", FINE, "safetensors"),
    *exporting("memorize_csv", "rows", (1000, 10_000), "onnx"),
    on_network(
        "export formula BERT",
        "terms",
        TERMS,
        "formula{k}.json",
        "export FILE --architecture bert -o bert{k}",
        "export_network(network, 'folder{k}', architecture='bert')",
    ),
    on_network("to_encoder", "terms", TERMS, "formula{k}.json", "", "to_encoder(network)"),
    on_notebooks("check", "", ""),
    on_notebooks("report", "site{k}", "'pages{k}', "),
    Job("from_torch", "layers", (1, 10), call="from_torch(model, tokens=4)", setup=ENCODER),
    Job(
        "eval encoder",
        "rows",
        (5, 50),
        call="predict(network, torch.rand({n}, 32, 4).numpy())",
        setup=ENCODER.format(n=1) + "network = from_torch(model, tokens=4)",
    ),
]

ENTRIES = "+".join(f"x{i}{j}" for i in range(1, 5) for j in range(1, 5))
REFUSALS = {
    "compact, too many weights": f"approximate sin({ENTRIES}) --shape 4x4 --eps 1e-12 "
    "--construction compact",
    "compact, too fine a grid": f"approximate {WAVE} --shape 1x2 --eps 1e-9 --smoothness 2",
    "paper, too many weights": f"approximate {WAVE} --shape 1x2 --eps 1e-9 --smoothness 2 "
    "--construction paper",
    "formula, too many operations": "approximate mean(abs(x1_t-x1_k)) --shape 1x60000 --eps 1e-3",
    "too many tokens": "approximate mean(x1_k) --shape 1x100000000 --eps 1e-3",
    "memorize, too many rows": "memorize rows300000.csv",
    "fit, too many features": "fit wide200.csv",
    "lipschitz, too many anchors": "lipschitz anchors20000.json",
}


def write_input(path: Path) -> None:
    """Write the seeded input that the file's name describes."""
    generator, kind = random.Random(0), path.stem.rstrip("0123456789")
    count = int(path.stem.removeprefix(kind))

    def point(size: int) -> list[float]:
        return [round(0.01 + 0.98 * generator.random(), 9) for _ in range(size)]

    if kind == "lemmas":
        import nbformat
        from nbformat.v4 import new_code_cell, new_notebook

        path.mkdir()
        for k in range(count):
            nbformat.write(
                new_notebook(cells=[new_code_cell(LEMMA.format(k=k))]), path / f"bound_{k}.ipynb"
            )
        return
    if kind == "anchors":
        pairs = [([point(2) for _ in range(3)], point(2)) for _ in range(count)]
        anchors = [
            {"context": mu, "query": z, "value": sum(math.dist(x, z) for x in mu) / 3}
            for mu, z in pairs
        ]
        path.write_text(json.dumps(anchors))
        return
    if kind == "rows":
        header, rows = ["x11", "x21", "y"], [point(2) for _ in range(count)]
        for row in rows:
            wave = math.sin(14 * row[0]) * math.cos(11 * row[1])
            row.append(round(wave + generator.gauss(0, 0.2), 6))
    elif kind == "wide":
        header, rows = [*(f"f{i}" for i in range(count)), "y"], [point(count + 1)] * 10_000
    else:
        d, n = map(int, kind.removeprefix("points").removesuffix("_").split("x"))
        header = [f"x{i + 1}_{j + 1}" for i in range(d) for j in range(n)]
        rows = [point(d * n) for _ in range(count)]
    if path.suffix == ".xlsx":
        from openpyxl import Workbook

        workbook = Workbook(write_only=True)
        sheet = workbook.create_sheet()
        for row in header, *rows:
            sheet.append(row)
        workbook.save(path)
    else:
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([header, *rows])
