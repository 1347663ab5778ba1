"""`lemmaformer info`: what a weight file holds."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from lemmaformer.cli.options import WeightFile
from lemmaformer.errors import first_few

Lines = Iterator[tuple[str, str]]


def command(
    file: WeightFile,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with exact values.")] = False,
    resolution: Annotated[
        str, typer.Option(metavar="R", help="The radius of the cover in the entropy bound.")
    ] = "0.01",
) -> None:
    """Show sizes, weight bounds and parameter counts.

    All are measured from the weights, as are the bounds on the capacity of the architecture.
    The claimed error is repeated from the file, unchecked.
    """
    from lemmaformer import describe, load

    facts = describe(load(file), resolution=resolution)
    if as_json:
        print(json.dumps(facts, indent=2))
        return
    standard = "capacity" in facts
    measured = _standard if standard else _ordinary if "layers" in facts else _lipschitz
    lines = [*measured(facts), *_stated(facts)]
    if standard:
        lines += _capacity(facts)
    for label, text in lines:
        print(f"  {label:28}{text}" if text else label)


def _standard(facts: dict[str, Any]) -> Lines:
    dimensions, n = facts["dimension_vector"], "n" if facts["tokens"] == "any" else facts["tokens"]
    pairs = (
        "(L={}, W={})".format(*pair) if index % 2 == 0 else "(H={}, S={})".format(*pair)
        for index, pair in enumerate(facts["size_tuple"])
    )
    bounds = (f"{kind} {_short(bound)}" for kind, bound in facts["weight_bounds"].items())
    counts = ", ".join(f"{kind} {count:,}" for kind, count in facts["parameter_counts"].items())
    yield f"Standard Transformer, from {dimensions[0]}x{n} to {dimensions[-1]}x{n}", ""
    yield "size tuple", " ".join(pairs)
    yield "dimension vector", f"({', '.join(map(str, dimensions))})"
    yield "weight bounds", ", ".join(bounds)
    yield "dense parameters", f"{facts['dense_parameters']:,} ({counts})"
    yield "nonzero parameters", f"{facts['nonzero_parameters']:,}"


def _ordinary(facts: dict[str, Any]) -> Lines:
    shapes = "{}x{} to {}x{}".format(facts["inputs"], facts["tokens"], *facts["output_shape"])
    yield f"Ordinary Transformer, from {shapes}", ""
    for index, words in enumerate(facts["layers"]):
        yield f"layer {index - 1}" if index else "embedding", words
    yield "weight bound", _short(facts["weight_bound"])
    yield "dense parameters", f"{facts['dense_parameters']:,}"
    yield "nonzero parameters", f"{facts['nonzero_parameters']:,}"


def _lipschitz(facts: dict[str, Any]) -> Lines:
    yield f"Lipschitz Transformer, from dimension {facts['dimension']} to {facts['outputs']}", ""
    yield "width", f"{facts['width']:,}"
    yield "layers", f"{facts['mlp_layers']:,} MLP, {facts['attention_layers']:,} attention"
    yield "neurons", f"{facts['neurons']:,}"
    yield "weight bound", _short(facts["weight_bound"])
    yield "dense parameters", f"{facts['dense_parameters']:,}"
    yield "nonzero parameters", f"{facts['nonzero_parameters']:,}"
    yield "step sizes", facts["step_sizes"]
    for name in ("query", "context"):
        bound = f"<= {facts['lipschitz'][name]}" if facts["lipschitz"] else "unknown: no domain"
        yield f"Lipschitz in the {name}", bound


def _stated(facts: dict[str, Any]) -> Lines:
    if facts.get("columns") is not None:
        yield "columns", first_few([_printable(name) for name in facts["columns"]])
    if box := facts["domain"]:
        sides = [f"[{_short(low)}, {_short(high)}]" for low, high in box]
        same = all(side == box[0] for side in box)
        yield "domain", f"{sides[0]} in every coordinate" if same else first_few(sides)
    claim = facts["claimed_error"]
    if claim is None:
        yield "claimed error", "none"
        return
    where = f"in the L^{_printable(claim['norm'])} norm"
    if claim["norm"] == "points":
        where = f"at {claim['points']:,} given points" if claim["points"] else "at the given points"
    if facts.get("tokens") == "any":
        from lemmaformer.network.shape import lengths_text

        where += f", {lengths_text(facts['max_tokens'])}"
    basis = f"{claim['basis']} by its builder, not checked here"
    yield "claimed error", f"{_short(claim['eps'])} {where} ({basis})"
    if claim["target"]:
        yield "target", first_few([_printable(target) for target in claim["target"]], "; ")


def _capacity(facts: dict[str, Any]) -> Lines:
    bounds = facts["capacity"]
    inputs = "the unit cube" if facts["domain"] is None else "the domain"
    if "capacity_tokens" in facts:
        inputs += f", with {facts['capacity_tokens']:,} tokens"
    yield f"All networks of these sizes and weight bounds, on {inputs}", ""
    yield "output norm", f"<= {bounds['output_norm']}"
    yield "Lipschitz in the weights", f"<= {bounds['parameter_lipschitz']}"
    yield "the paper's constant (3)", f"{bounds['printed_lipschitz']} (not always a bound)"
    yield f"entropy at radius {_short(bounds['resolution'])}", f"<= {bounds['entropy']} nats"


def _short(number: str) -> str:
    from lemmaformer.network.scalars import short_text

    return short_text(number)


def _printable(text: str) -> str:
    """Quote a file's text if it is empty or holds control characters, which a terminal obeys."""
    return text if text and text.isprintable() else repr(text)
