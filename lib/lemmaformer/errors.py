"""The errors that lemmaformer raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """The input cannot be used. The message names the cause and the remedy."""


class LimitError(InputError):
    """The request is well formed, but past a limit that the manual states."""


def quoted(text: str) -> str:
    """A user's text, such as a cell or a column's name, shortened and made safe for a message."""
    return repr(text if len(text) <= 40 else text[:37] + "...")


@contextmanager
def at(place: str) -> Iterator[None]:
    """Put a place, such as a file or a layer, before the message of an `InputError`."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None
