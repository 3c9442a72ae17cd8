"""What the window has to tell the user."""

import logging

from beliefscope.errors import InputError, SetupError, os_message

log = logging.getLogger("beliefscope")


def explain(error: BaseException) -> str:
    """A fault of our own also leaves its traceback on the terminal."""
    if isinstance(error, InputError | SetupError):
        return str(error)
    if isinstance(error, OSError):
        return os_message(error)
    log.error("Something went wrong.", exc_info=error)
    return f"Something went wrong: {type(error).__name__}: {error}"


class Messages(logging.Handler):
    """An error stays until it is dismissed, and a notice until the next. A logged warning is a notice."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.error = self.notice = ""
        self.logged = False  # since the observers were last told
        log.addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self.notice, self.logged = record.getMessage(), True

    def close(self) -> None:
        log.removeHandler(self)
        super().close()
