"""The errors that lemmaformer raises on purpose."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

_ARGUMENTS = {
    r"--var (\w+)=LOW:HIGH": r'variables={"\1": (LOW, HIGH)}',
    r"--var (?!and |for )(\w+)(?= )": r'variables["\1"]',
    r"Repeat --var for": "Give `variables` an entry for",
    r"--var": "`variables`",
    r"--shape (DxN|\d+x\d+)": r'shape="\1"',
    r"--(construction|dtype) (compact|formula|paper|float\d\d)": r'\1="\2"',
    r"--eps (\d[\w.+-]*\d|\d)": r"eps=\1",
    r"--max-tokens (\d+)": r"max_tokens=\1",
    r"--max-tokens": "`max_tokens`",
    r"--(force|outside)": r"\1=True",
    r"--(construction|domain|dtype|eps|jobs|norm|shape|smoothness|timeout)": r"`\1`",
}
"""How Python says what a message says with an option of the command line."""
_spelling = {"options": False}
_LISTED = 8


class InputError(ValueError):
    """The input cannot be used. The message names the cause and the remedy.

    A message is written with the command line's options, and reads with Python's arguments:

    >>> print(InputError("y is not a variable. Add --var y=LOW:HIGH, or change --shape."))
    y is not a variable. Add variables={"y": (LOW, HIGH)}, or change `shape`.
    """

    def __str__(self) -> str:
        text = super().__str__()
        for option, argument in () if _spelling["options"] else _ARGUMENTS.items():
            text = re.sub(rf"(?<![^\s(]){option}(?![\w-])", argument, text)
        return text

    def _render_traceback_(self) -> list[str]:
        """In a notebook, show the cause on one line and the remedy on the next, and no more."""
        return re.split(r"(?<=[.;]) ", f"{type(self).__name__}: {self}", maxsplit=1)


class LimitError(InputError):
    """The request is well formed, but past a limit that the manual states."""


def quoted(text: str) -> str:
    """A user's text, such as a cell or a column's name, shortened and made safe for a message."""
    return repr(text if len(text) <= 40 else text[:37] + "...")


def first_few(items: Sequence[str], between: str = ", ") -> str:
    """A user's names or numbers as a list for a reader, who is spared all but the first eight."""
    rest = f" and {len(items) - _LISTED:,} more" if len(items) > _LISTED else ""
    return between.join(items[:_LISTED]) + rest


@contextmanager
def on_the_command_line() -> Iterator[None]:
    """Let errors speak of options, as they were written."""
    before, _spelling["options"] = _spelling["options"], True
    try:
        yield
    finally:
        _spelling["options"] = before


@contextmanager
def at(place: str) -> Iterator[None]:
    """Put a place, such as a file or a layer, before the message of an `InputError`."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error.args[0]}") from None


@contextmanager
def damaged(message: str) -> Iterator[None]:
    """Refuse data whose parts do not fit together. `message` has a {} for Python's own error."""
    try:
        yield
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
        raise InputError(message.format(f"{error!r:.100}")) from None
