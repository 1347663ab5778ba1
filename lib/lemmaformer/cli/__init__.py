"""The `lemmaformer` command. Each subcommand is a thin layer over a public function."""

import io
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import Any

import typer

from lemmaformer.errors import InputError, on_the_command_line
from lemmaformer.files import require_apart
from lemmaformer.processes import collect_seldom

# Each is the function `command` of the module of that name. A module may also define `CLASS`,
# its own kind of typer command. Modules import the library inside their function, so that `--help`
# is quick.
COMMANDS = [
    "check",
    "report",
    "notebooks",
    "coq",
    "approximate",
    "memorize",
    "fit",
    "lipschitz",
    "eval",
    "info",
    "certify",
    "export",
    "import",
]


def application() -> typer.Typer:
    """Assemble the command line."""
    app = typer.Typer(
        help="Transformer existence theorems, built as real weights and checked.",
        add_completion=False,
        context_settings={"terminal_width": 100},
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(lambda: None)
    for name in COMMANDS:
        module = import_module(f"{__name__}.{name}")
        app.command(name, cls=getattr(module, "CLASS", None))(_sparing_inputs(module.command))
    return app


def _sparing_inputs(command: Callable[..., None]) -> Callable[..., None]:
    """A command writes to its path `output`, which must be none of its other paths."""

    @wraps(command)
    def guarded(**arguments: Any) -> None:
        paths = {name: value for name, value in arguments.items() if isinstance(value, Path)}
        if "output" in paths:
            require_apart(paths.pop("output"), paths.values())
        command(**arguments)

    return guarded


@contextmanager
def _tidy_on_sigterm() -> Iterator[None]:
    """Let SIGTERM unwind the program, so that its workers and temporary folders go with it."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@on_the_command_line()
def main(arguments: list[str] | None = None) -> None:
    """Run the command line. Bad input ends with one message and the exit status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for signs that the console lacks
    collect_seldom()
    try:
        with _tidy_on_sigterm():
            application()(arguments, prog_name="lemmaformer")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"Error: {place}{error.strerror or error}.", file=sys.stderr)
        sys.exit(2)
