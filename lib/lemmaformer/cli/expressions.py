"""Commands that take expressions: their box, and that an expression may start with a minus sign."""

import re
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

VariableOption = Annotated[
    list[str] | None,
    typer.Option(
        "--var", metavar="NAME=LOW:HIGH", help="A variable and its interval. Repeat it for each."
    ),
]
ShapeOption = Annotated[
    str | None,
    typer.Option(
        metavar="DxN",
        help="Features by tokens, as in 1x2, or 1xn for any number of tokens. "
        "Variables fill it token by token.",
    ),
]
MaxTokensOption = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        help="With any number of tokens, the most that the bound must cover. "
        "Default: 1024 where the bound needs a limit.",
    ),
]
DomainOption = Annotated[
    str | None,
    typer.Option(
        metavar="LOW:HIGH", help="The interval of x11, x12, ... (feature, token). Default: 0:1."
    ),
]


class ExpressionCommand(TyperCommand):
    """Reads `-cos(x11)` as an argument, and not as the options `-c -o 's(x11)'`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        named = re.findall(r"--var[ =] *(\w+) *=", " ".join(args))

        def is_expression(word: str, previous: str) -> bool:
            if not word.startswith("-") or word == "-o" or previous in ("-o", "--output"):
                return False
            # -onet.json names the output, but -omega*t does not.
            return not word.startswith(("--", "-o")) or re.split(r"[^\w.]", word[1:])[0] in named

        # The parser of expressions skips a leading space.
        pairs = zip(args, ["", *args], strict=False)
        return super().parse_args(ctx, [" " * is_expression(*pair) + pair[0] for pair in pairs])
