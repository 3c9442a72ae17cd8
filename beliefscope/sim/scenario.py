"""Finding a scenario, and applying what it inherits and what the user overrides."""

import copy
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, RootModel

from beliefscope.errors import InputError, suggest
from beliefscope.files import Section, read_yaml, validate
from beliefscope.worlds import WORLDS, part

BUNDLED = Path(__file__).parents[1] / "configs"
DEFAULT_SCENARIO = "stop-and-duck"
MAX_PARTICLES = 5_000_000
MAX_DECISIONS = 1_000_000
MAX_SEED = 2**32 - 1  # what numpy.random.RandomState takes

PolicyInput = Literal["truth", "observation", "belief"]


class AgentSection(Section):
    policy: str = "teacher"  # built in: a file never names code to run
    input: PolicyInput = "truth"


class FilterSection(Section):
    particles: Annotated[int, Field(ge=1, le=MAX_PARTICLES)] = 5000
    resample_below: Annotated[float, Field(ge=0, le=1)] = 0.5  # effective sample size / particles


class Settings(Section):
    """What every world's scenario holds."""

    world: str = WORLDS[0]
    description: str = ""
    seed: Annotated[int, Field(ge=0, le=MAX_SEED)] = 0
    agent: AgentSection = Field(default_factory=AgentSection)
    filter: FilterSection = Field(default_factory=FilterSection)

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

    def dynamics(self) -> str:
        """All that decides the true trajectory, observations and rewards, in a canonical form."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Scenario:
    """Settings and map with nothing left to look up. Their types belong to the world."""

    name: str
    settings: Any
    map: Any

    @property
    def world(self) -> str:
        return str(self.settings.world)

    @property
    def fingerprint(self) -> str:
        """Equal for two scenarios that simulate the same model, whatever their agent, filter and seed."""
        model = self.settings.dynamics() + self.map.model_dump_json()
        return hashlib.sha256(model.encode()).hexdigest()[:16]

    def changed(self, overrides: Mapping[str, Any]) -> "Scenario":
        """The same map with other settings."""
        data = override(self.settings.model_dump(), overrides)
        settings = validate(type(self.settings), data, self.name)
        part("sim", self.world, "scenario").check_same_map(self.settings, settings)
        return Scenario(self.name, settings, self.map)


def bundled_scenarios() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.yaml"))


def load_scenario(source: str | Path | Scenario, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """Read a scenario file or a bundled scenario. `overrides` maps "section.key" to a value."""
    overrides = validate(RootModel[dict[str, Any]], overrides or {}, "overrides").root
    if isinstance(source, Scenario):
        return source.changed(overrides) if overrides else source
    path = Path(source)
    if str(source) in bundled_scenarios() and not path.is_file():
        path = BUNDLED / f"{source}.yaml"
    elif not path.exists():
        hint = "" if path.suffix else f" Nor is it a bundled scenario. {suggest(source, bundled_scenarios())}"
        raise InputError(f"{source}: no such file.{hint}")
    data = override(_inherit(path, ()), overrides)
    world = data.get("world", WORLDS[0])
    if world not in WORLDS:
        raise InputError(f"{source}: world: unknown world {world!r}. {suggest(world, WORLDS)}")
    settings, town = part("sim", world, "scenario").resolve(data, source, path.parent, overrides)
    # DuckieMDP keeps each experiment in a folder of its name, as config.yaml.
    return Scenario(path.resolve().parent.name if path.stem == "config" else path.stem, settings, town)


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
    sections = {
        key: value for key, value in data.items() if value is not None
    }  # an empty one changes nothing
    return dict(merge(_inherit(found, (*heirs, path.resolve())), sections))
