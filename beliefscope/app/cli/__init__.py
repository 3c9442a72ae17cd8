"""The command line. Each command imports what it needs when it runs, so that --help is instant."""

import atexit
import gc
import logging
import os
import sys
from pathlib import Path
from typing import Any

import typer

from beliefscope.app.cli import commands, decisions, studies
from beliefscope.app.cli.interrupts import interruptible
from beliefscope.errors import InputError, SetupError, os_message, suggest

COMMANDS: dict[str, Any] = {
    "view": commands.view,
    "run": commands.run,
    "export": commands.export,
    "info": commands.info,
    "import": commands.import_,
    "calibrate": studies.calibrate,
    "evaluate": studies.evaluate,
    "train": studies.train,
    "fuzz": studies.fuzz,
    "decisions": decisions.decisions,
}
app = typer.Typer(
    help="A debugger for agents that act under uncertainty: truth, observation and belief, side by side. "
    "With no command, it opens the window.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for name, command in COMMANDS.items():
    app.command(name)(command)


def main() -> None:
    # Loading libraries makes a great many objects that last, and searching them for garbage slows each start.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Idle filter threads would otherwise spin, and starve the encoder and the rasteriser.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr] # on Windows, a pipe is not UTF-8
    logging.basicConfig(format="%(message)s")
    arguments = ["--help"] if sys.argv[1:] == ["help"] else sys.argv[1:]
    try:
        if arguments[:1] == ["--version"]:
            from importlib.metadata import version

            print(f"beliefscope {version('beliefscope')}")
            return
        if not arguments or arguments[0] not in (*COMMANDS, "-h", "--help"):
            _refuse_misspelt_command(arguments)
            arguments = ["view", *arguments]
        with interruptible():
            app(arguments, prog_name="beliefscope")
    except InputError as error:
        _fail(str(error), 2)
    except SetupError as error:
        _fail(str(error), 1)
    except OSError as error:
        _fail(os_message(error), 1)


def _refuse_misspelt_command(arguments: list[str]) -> None:
    hint = suggest(arguments[0], COMMANDS) if arguments else ""
    if hint.endswith("?") and not Path(arguments[0]).exists():
        raise InputError(f"{arguments[0]}: no such command or file. {hint}")


def _fail(message: str, status: int) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
