"""A debugger for agents that act under uncertainty: truth, observation and belief, side by side."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from beliefscope.errors import InputError, SetupError

if TYPE_CHECKING:
    from beliefscope.agents.decision import Cost, Decision, Option, Reasons
    from beliefscope.episodes.branching import branch
    from beliefscope.episodes.calibration import calibrate
    from beliefscope.episodes.comparison import differences
    from beliefscope.episodes.episode import run
    from beliefscope.episodes.evaluation import evaluate
    from beliefscope.episodes.logs.importing import import_files
    from beliefscope.episodes.logs.recorder import Recorder
    from beliefscope.episodes.recording import load
    from beliefscope.episodes.review import history, reevaluate, what_if
    from beliefscope.fuzzing.campaign import fuzz
    from beliefscope.learning.training import train
    from beliefscope.render.export import draw, export

__all__ = [
    "Cost",
    "Decision",
    "InputError",
    "Option",
    "Reasons",
    "Recorder",
    "SetupError",
    "branch",
    "calibrate",
    "differences",
    "draw",
    "evaluate",
    "export",
    "fuzz",
    "history",
    "import_files",
    "load",
    "reevaluate",
    "run",
    "train",
    "what_if",
]

# Imported on first use, so that `import beliefscope` loads neither Numba, Qt nor OpenGL.
_HOMES = {
    "run": "episodes.episode",
    "branch": "episodes.branching",
    "calibrate": "episodes.calibration",
    "differences": "episodes.comparison",
    "Recorder": "episodes.logs.recorder",
    "import_files": "episodes.logs.importing",
    **dict.fromkeys(("Cost", "Decision", "Option", "Reasons"), "agents.decision"),
    **dict.fromkeys(("history", "reevaluate", "what_if"), "episodes.review"),
    "evaluate": "episodes.evaluation",
    "fuzz": "fuzzing.campaign",
    "train": "learning.training",
    "load": "episodes.recording",
    "draw": "render.export",
    "export": "render.export",
}


def __getattr__(name: str) -> Any:
    if name == "envs":
        return import_module("beliefscope.envs")
    if name not in _HOMES:
        raise AttributeError(f"module 'beliefscope' has no attribute {name!r}")
    return getattr(import_module(f"beliefscope.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "envs"]
