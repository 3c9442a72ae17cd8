"""The errors that are the user's to fix. The command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, option or argument is wrong. The message names it and says what would be right."""


class SetupError(RuntimeError):
    """The machine lacks something. The message says what to install."""


def os_message(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."


def suggest(word: object, choices: Iterable[str]) -> str:
    """The end of a message about an unknown name: the likely one, or else all of them."""
    names = list(choices)
    by_lower = {name.lower(): name for name in names}
    close = get_close_matches(str(word).lower(), by_lower, n=1)
    return f"Did you mean {by_lower[close[0]]!r}?" if close else f"Choose from: {', '.join(names)}."
