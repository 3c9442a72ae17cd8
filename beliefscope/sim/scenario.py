"""Finding a scenario, and applying what it inherits and what the user overrides."""

import copy
import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, RootModel

from beliefscope.errors import InputError, suggest
from beliefscope.files import Section, Shared, read_yaml, validate
from beliefscope.worlds import WORLDS, part

BUNDLED = Path(__file__).parents[1] / "configs"
DEFAULT_SCENARIO = "stop-and-duck"
MAX_PARTICLES = 5_000_000
MAX_DECISIONS = 1_000_000
MAX_SEED = 2**32 - 1  # what numpy.random.RandomState takes

PolicyInput = Literal["truth", "observation", "belief"]


Particles = Annotated[int, Field(ge=1, le=MAX_PARTICLES)]
Chance = Annotated[float, Field(ge=0, le=1)]


def _plain_settings(section: Any) -> Any:
    """Other text is left out, since it may be an account's name or a local path, and recordings get
    shared."""
    if not isinstance(section, dict):
        return section or {}
    values = {key: _as_number(value) for key, value in section.items()}
    return {
        key: value
        for key, value in values.items()
        if not isinstance(value, str | dict) or value in ("iql", "cql")
    }


def _as_number(value: Any) -> Any:
    """YAML takes 1e-3 for text."""
    return (
        float(value)
        if isinstance(value, str) and re.fullmatch(r"[-+]?\d+\.?\d*[eE][-+]?\d+", value)
        else value
    )


# A learner's section. Its keys are checked when it is used.
Params = Annotated[dict[str, Any], BeforeValidator(_plain_settings)]
Unset = Annotated[float, Field(ge=0, le=1e9)] | None


class Planning(Section):
    """None leaves it to the world."""

    budget: Annotated[int, Field(ge=2, le=10**8)] | None = None  # model calls for each decision
    depth: Annotated[int, Field(ge=1, le=1000)] | None = None
    discount: Chance | None = None
    exploration: Unset = None
    action_k: Unset = None  # a node may have k × visits^alpha children
    action_alpha: Chance | None = None
    outcome_k: Unset = None
    outcome_alpha: Chance | None = None


class Supervision(Section):
    threshold: Chance = 0.99
    margin: Chance = 0.15
    allow: tuple[str, ...] | None = None
    speed_limit: Unset = None  # m/s
    valid_for: Annotated[int, Field(ge=1, le=MAX_DECISIONS)] = 3  # decisions
    samples: Annotated[int, Field(ge=1, le=100_000)] = 200
    budget: Annotated[int, Field(ge=0)] | None = None  # requests
    deadline: Annotated[float, Field(ge=0.001, le=1e6)] = 1.0  # s
    latency: Annotated[float, Field(ge=0, le=1e6)] = 0.0  # simulated, and so is the next
    latency_spread: Annotated[float, Field(ge=0, le=1e6)] = 0.0
    cancel_at: tuple[int, ...] = ()


# `true` asks for the defaults.
Supervised = Annotated[
    Supervision | None, BeforeValidator(lambda v: {} if v is True else None if v is False else v)
]


class Settings(Section):
    """What every world's scenario holds. Each also has the sections `agent` (with `policy` and `input`) and
    `filter` (with `particles`), and `sensors`, which is all that an observation's view may know."""

    description: str = ""
    seed: Annotated[int, Field(ge=0, le=MAX_SEED)] = 0

    @property
    def subject(self) -> str:
        """The name of the agent that is watched, where there is a choice."""
        return ""

    @property
    def default_policy(self) -> str:
        """The built-in policy for a scenario that names none."""
        raise NotImplementedError

    @property
    def period(self) -> float:
        """Seconds per decision."""
        raise NotImplementedError

    @property
    def horizon(self) -> int:
        """The time limit, in decisions."""
        raise NotImplementedError

    def time_limit(self, decisions: int) -> dict[str, Any]:
        """The overrides that set the time limit."""
        raise NotImplementedError

    def dynamics(self, its_map: Any) -> str:
        """All that decides the true trajectory, observations and rewards, in a canonical form."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Scenario(Shared):
    """Settings and map with nothing left to look up. Their types belong to the world."""

    name: str
    settings: Any
    map: Any

    @property
    def world(self) -> str:
        return str(self.settings.world)

    @property
    def policy(self) -> str:
        """The name of the one that it runs with, unless the user gives another."""
        return str(self.settings.agent.policy or self.settings.default_policy)

    @property
    def fingerprint(self) -> str:
        """Equal for two scenarios that simulate the same model, whatever their agent, filter and seed."""
        model = self.settings.dynamics(self.map)
        return hashlib.sha256(model.encode()).hexdigest()[:16]

    def changed(self, overrides: Mapping[str, Any]) -> "Scenario":
        """Other settings, with no file read again."""
        data = override(self.settings.model_dump(), overrides)
        settings = validate(type(self.settings), data, self.name)
        return Scenario(self.name, settings, part("sim", self.world, "scenario").remap(self, settings))


def bundled_scenarios() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.yaml"))


def load_scenario(
    source: str | Path | Scenario, overrides: Mapping[str, Any] | None = None, world: str | None = None
) -> Scenario:
    """Read a scenario file, folder or bundled name, and check that it is of `world` if that is given.
    `overrides` maps "section.key" to a value."""
    overrides = validate(RootModel[dict[str, Any]], overrides or {}, "overrides").root
    if isinstance(source, Scenario):
        return source.changed(overrides) if overrides else source
    path = Path(source)
    if str(source) in bundled_scenarios() and not path.is_file():
        path = BUNDLED / f"{source}.yaml"
    elif not path.exists():
        hint = "" if path.suffix else f" Nor is it a bundled scenario. {suggest(source, bundled_scenarios())}"
        raise InputError(f"{source}: no such file.{hint}")
    if path.suffix.lower() in (".csv", ".tum", ".jsonl"):
        raise InputError(
            f"{source}: make a recording of it first, with: beliefscope import {source} -o run.mcap"
        )
    data = override(_read_folder(path) if path.is_dir() else _inherit(path, ()), overrides)
    modules = {name: part("sim", name, "scenario") for name in WORLDS}
    # The reference formats do not name their world, so their sections do.
    found = data.get("world") or max(
        WORLDS, key=lambda w: len(data.keys() & modules[w].Settings.model_fields)
    )
    if found not in WORLDS:
        raise InputError(f"{source}: world: unknown world {found!r}. {suggest(found, WORLDS)}")
    if world not in (None, found):
        raise InputError(f"{source}: is a {found} scenario, but this needs a {world} one.")
    folder = path if path.is_dir() else path.parent
    name = folder.resolve().name if path.is_dir() or path.stem == "config" else path.stem
    return Scenario(name, *modules[found].resolve(data, source, folder, overrides))


def _read_folder(folder: Path) -> dict[str, Any]:
    """The sections in a config folder. A world's FOLDER names the files that it needs."""
    layouts = [part("sim", world, "scenario").FOLDER for world in WORLDS]
    names = max(layouts, key=lambda names: sum((folder / name).is_file() for name in names))
    if missing := [name for name in names if not (folder / name).is_file()]:
        wanted = (
            missing if len(missing) < len(names) else [" or ".join({names[0]: None for names in layouts})]
        )
        raise InputError(f"{folder}: is not a whole config folder: it has no {', '.join(wanted)}.")
    extra = [*folder.glob("experiment.yaml")] or [*folder.glob("experiment_*.yaml")]  # PPAGE's learner
    names = (*names, extra[0].name) if len(extra) == 1 else names
    return {key: value for name in names for key, value in _inherit(folder / name, ()).items()}


def override(data: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    for name, value in overrides.items():
        value = str(value) if isinstance(value, Path) else value
        for key in reversed(name.split(".")):
            value = {key: value}
        data = merge(data, value)
    return dict(data)


def merge(base: Any, changes: Any) -> Any:
    """`changes` laid over `base`, mapping by mapping."""
    if not (isinstance(base, Mapping) and isinstance(changes, Mapping)):
        return copy.copy(changes)
    return {**base, **{key: merge(base.get(key), value) for key, value in changes.items()}}


def _inherit(path: Path, heirs: tuple[Path, ...]) -> dict[str, Any]:
    if path.resolve() in heirs:
        raise InputError(f"{path}: base_config: the file inherits from itself.")
    data = read_yaml(path)
    base = data.pop("base_config", None)
    if base is None:
        return data
    choices = path.parent / str(base), BUNDLED / f"{str(base).removesuffix('.yaml')}.yaml"
    found = next(filter(Path.is_file, choices), None)
    if found is None:
        hint = suggest(base, bundled_scenarios())
        raise InputError(
            f"{path}: base_config: no file {base!r} beside it, and no such bundled scenario. {hint}"
        )
    # An empty section changes nothing.
    sections = {key: value for key, value in data.items() if value is not None}
    return dict(merge(_inherit(found, (*heirs, path.resolve())), sections))
