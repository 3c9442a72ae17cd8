"""Makes sure that Ctrl-C, or a request to terminate, stops a command and lets it clear up.

Python raises an interrupt wherever the program happens to be. In some places it would be lost or do harm, and
from those it is sent again a moment later.
"""

import _thread
import signal
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

INTERRUPTED = 130  # the exit status
# A library that is cut short as it loads may carry on regardless, and LLVM may crash.
FRAGILE = "importlib._bootstrap", "llvmlite"
PATIENCE = 2.0  # s, since a user's module may never finish loading


def _again() -> None:
    def later() -> None:
        time.sleep(0.01)
        _thread.interrupt_main(signal.SIGTERM)

    _thread.start_new_thread(later, ())  # a Thread takes locks that the interrupted code may hold


def _on_unraisable(report: Any) -> None:
    """Python drops what a finaliser raises, and the command would run on."""
    if isinstance(report.exc_value, KeyboardInterrupt):
        _again()
    else:
        sys.__unraisablehook__(report)


@contextmanager
def interruptible() -> Iterator[None]:
    deadline = 0.0

    def on_signal(number: int, frame: FrameType | None) -> None:
        nonlocal deadline
        deadline = deadline or time.monotonic() + PATIENCE
        files = [each.f_code.co_filename for each, _ in traceback.walk_stack(frame)]
        if time.monotonic() < deadline and any(name in file for name in FRAGILE for file in files):
            return _again()
        raise KeyboardInterrupt

    sys.unraisablehook = _on_unraisable
    signal.signal(signal.SIGTERM, on_signal)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # as a shell sets it for a background job
        signal.signal(signal.SIGINT, on_signal)
    try:
        yield
    except (Exception, KeyboardInterrupt):
        if deadline:  # a library may pass an interrupt on as an error of its own
            sys.exit(INTERRUPTED)
        raise
