"""`lemmaformer approximate`: weights within a guaranteed error of a function."""

from decimal import ROUND_CEILING
from enum import StrEnum
from fractions import Fraction
from typing import Annotated, Any

import typer

from lemmaformer.cli.expressions import (
    DomainOption,
    ExpressionCommand,
    MaxTokensOption,
    ShapeOption,
    VariableOption,
)
from lemmaformer.cli.options import OutputOption

CLASS = ExpressionCommand


class Approximator(StrEnum):
    formula = "formula"
    compact = "compact"
    paper = "paper"


def command(
    expressions: Annotated[
        list[str],
        typer.Argument(
            metavar="EXPR...",
            help="One formula, or one for each of the D*N outputs, row by row.",
        ),
    ],
    eps: Annotated[str, typer.Option(metavar="E", help="The error to guarantee, as in 1e-3.")],
    output: OutputOption,
    var: VariableOption = None,
    shape: ShapeOption = None,
    max_tokens: MaxTokensOption = None,
    domain: DomainOption = None,
    smoothness: Annotated[
        str | None,
        typer.Option(
            metavar="GAMMA",
            help="Use polynomials of degree ceil(GAMMA) - 1. Default: the smallest network's.",
        ),
    ] = None,
    norm: Annotated[
        str, typer.Option(metavar="inf|T", help="Bound the largest error, or its L^T norm.")
    ] = "inf",
    construction: Annotated[
        Approximator | None,
        typer.Option(
            help="formula compiles each operation, compact fits polynomials on a grid, and paper "
            "is Lai & Sun's Theorem 1 or 2. Default: formula, or compact where that fails.",
        ),
    ] = None,
) -> None:
    """Build weights within a guaranteed error of a function on a box."""
    from lemmaformer import approximate, measure, save
    from lemmaformer.cli.progress import progress_bar
    from lemmaformer.files import replacing
    from lemmaformer.network.scalars import rational, short_text

    with replacing(output) as draft, progress_bar("Proving cells") as advance:
        network = approximate(
            expressions,
            variables=var,
            shape=shape,
            max_tokens=max_tokens,
            domain=domain,
            eps=eps,
            smoothness=smoothness,
            norm=norm,
            construction=construction.value if construction else None,
            progress=advance,
        )
        save(network, draft)

    claim, record, sizes = network.claimed_error, network.meta["approximation"], measure(network)
    assert claim is not None
    budget = {name: rational(bound) for name, bound in record["budget"].items()}
    theorem = f", Theorem {2 if claim.norm == 'inf' else 1}" if construction == "paper" else ""
    n = "n" if network.any_length else network.tokens
    lines = {
        "construction": record["construction"] + theorem,
        "shape": f"{network.inputs}x{n} to {network.outputs}x{n}",
        **_choices(record),
        "error budget": "",
        **{f"  {name}": _rounded_up(bound) for name, bound in budget.items()},
        "  total": _rounded_up(sum(budget.values(), Fraction(0))),
        "guarantee": record["guarantee"],
        "attention layers": f"{len(network.attentions):,}",
        "nonzero weights": f"{sizes.nonzero_parameters:,}",
        "largest weight": short_text(sizes.weight_bound),
        "written to": output,
    }
    for name, value in lines.items():
        print(f"{name:25}{value}".rstrip())


def _choices(record: dict[str, Any]) -> dict[str, Any]:
    from lemmaformer.network.scalars import short_text

    if record["construction"] == "formula":
        return {"gadgets and heads": f"{record['parts']:,}"}
    grid = " x ".join(map(str, record["intervals"])) + (", graded" if record["graded"] else "")
    return {
        "degree": record["degree"],
        "grid": grid if max(record["intervals"]) > 1 else "one cell",
        "copies": f"{record['copies']:,}",
        **({"delta": short_text(record["delta"])} if record["delta"] else {}),
    }


def _rounded_up(bound: Fraction) -> str:
    """Three digits, so rounded that what is printed is still a bound."""
    from lemmaformer.network.scalars import to_decimal

    return f"{to_decimal(bound, 3, ROUND_CEILING):.2e}" if bound else "0"
