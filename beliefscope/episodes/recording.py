"""A Run: one episode, read from its recording a step at a time."""

import math
import operator
import threading
import weakref
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np

from beliefscope.agents.decision import Reasons
from beliefscope.agents.supervision.records import Ruling
from beliefscope.episodes import container
from beliefscope.episodes.contexts import BeliefContext, DecisionContext, LatentContext, ObservationContext
from beliefscope.episodes.findings import Finding, find
from beliefscope.episodes.steps import INVALID, Record, Row
from beliefscope.errors import InputError
from beliefscope.files import finished
from beliefscope.worlds import part

SLACK = 1e-8  # s: times are rounded


@dataclass(frozen=True, eq=False)
class Step:
    row: Row
    latent: LatentContext
    observation: ObservationContext
    belief: BeliefContext
    scored: LatentContext  # the truth when that belief was formed, which in a log may be before this step
    reasons: Reasons | None  # the policy's, for the action in `row`


def _padded(column: "array[float]", length: int) -> "array[float]":
    if len(column) < length:
        column.extend(array("d", [math.nan]) * (length - len(column)))
    return column


class Run(Sequence[Step]):
    """`run[0]` is the start and `run[k]` the moment after decision k. Only scalars are held in memory."""

    def __init__(self, path: str | Path, name: str = "") -> None:
        self.path = Path(path)
        self.name = name or self.path.name  # what a comparison calls it
        self.owner: object = None  # whatever must outlast it. Windows cannot delete a file that is open.
        self._reading = threading.Lock()  # the window and an export share a run
        try:
            self._stream = self.path.open("rb")
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from None
        weakref.finalize(self, self._stream.close)
        self.header, self._scanned = container.read_header(self._stream, path)
        self.scenario = self.header.scenario
        self.events: list[tuple[int, str]] = []  # step and name
        self.vetoes: dict[int, str] = {}  # why, by the step from which the decision was made
        self.actions: list[Any] = []  # by step; None at the start
        self.columns = MappingProxyType[str, np.ndarray]({})  # each scalar by step; nan where it is absent
        self.times: np.ndarray  # s, by step
        self.known: set[str]  # the columns that have any value
        self._offsets, self._checksums = array("q"), array("q")  # two of each per step
        self._recent: dict[int, Step] = {}
        self._decisions: dict[int, DecisionContext] = {}
        self._findings: tuple[int, list[Finding]] = 0, []  # and of how many steps
        if not self.refresh():
            raise InputError(f"{path}: holds no readable step. It was cut short at the start, or is damaged.")

    def refresh(self) -> bool:
        """Take in steps written since the last look. Returns whether there were any."""
        before = len(self)
        fresh: dict[str, array[float]] = defaultdict(lambda: array("d"))
        with self._reading:
            for row, cost, ruling, checksums, bulk, start, end in container.read_rows(
                self._stream, self._scanned
            ):
                self.last, self._scanned = row, end
                self._offsets.extend((bulk, start))
                self._checksums.extend(checksums)
                self.actions.append(row.action)
                self.events += [(row.step, name) for name in row.events]
                if ruling and ruling.vetoed:
                    self.vetoes[row.step - 1] = ruling.why
                decided = (cost.scalars() if cost else {}) | (ruling.scalars() if ruling else {})
                for name, value in (row.scalars() | decided).items():
                    _padded(fresh[name], len(self) - 1 - before).append(math.nan if value is None else value)
        if len(self) > before:
            columns = {}
            for name in {**self.columns, **fresh}:
                old = self.columns[name] if name in self.columns else np.full(before, math.nan)
                columns[name] = np.concatenate([old, _padded(fresh[name], len(self) - before)])
                columns[name].flags.writeable = False
                del fresh[name]  # at once, or a long run's scalars would be held twice
            self.columns, self.times = MappingProxyType(columns), columns["time"]
            self.known = {name for name, column in columns.items() if np.isfinite(column).any()}
            if framed := getattr(part("sim", self.scenario.world, "scenario"), "framed", None):
                self.scenario = framed(self.header.scenario, columns)
        return len(self) > before

    @property
    def decisions(self) -> int:
        return len(self) - 1

    @property
    def period(self) -> float:
        return float(self.scenario.settings.period)

    @property
    def duration(self) -> float:
        return float(self.times[-1])

    @property
    def complete(self) -> bool:
        """Whether the recording reaches the end of its episode."""
        return self.last.terminated or self.last.truncated

    @property
    def findings(self) -> list[Finding]:
        """Where the filter was in trouble, in order."""
        if self._findings[0] != len(self):
            self._findings = len(self), find(self.columns, self.events, self._about_belief())
        return self._findings[1]

    @property
    def decides(self) -> bool:
        """Whether its steps are decisions, with actions and rewards. Most logs' are not."""
        return bool(self.last.reward_terms)

    @property
    def supervised(self) -> bool:
        return "vetoed" in self.known

    @property
    def supplies(self) -> set[str]:
        """The kinds of context that it has anything for."""
        needs = {"latent": "x", "observation": "observation_age", "belief": "belief_age"}
        return {kind for kind, column in needs.items() if self.header.simulated or column in self.known}

    def _about_belief(self) -> dict[str, Any]:
        first = np.flatnonzero(np.isfinite(self.columns.get("modes", ())))[:1]
        return self[int(first[0])].belief.belief.describe() if len(first) else {}

    def _repr_html_(self) -> str:
        # By name, since drawing is a layer above this one.
        return str(import_module("beliefscope.render.notebook").video_tag(self))

    def __len__(self) -> int:
        return len(self._offsets) // 2

    def __repr__(self) -> str:
        if not self.header.simulated:
            return f"<Run of {self.scenario.name}, {self.header.origin}: {len(self)} steps>"
        return f"<Run of {self.scenario.name}, seed {self.header.seed}: {self.decisions} decisions>"

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[k] for k in range(len(self))[index]]
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"There is no step {index}: this run has steps 0 to {self.decisions}.")
        index %= len(self)
        with self._reading:
            step = self._recent.pop(index) if index in self._recent else self._read(index)
            self._recent[index] = step
            if len(self._recent) > 6:
                del self._recent[next(iter(self._recent))]
        return step

    def column(self, name: str) -> np.ndarray:
        """Like `columns[name]`, but all nan for one that it lacks."""
        return self.columns[name] if name in self.columns else np.full(len(self.times), math.nan)

    def rows(self) -> Iterator[Row]:
        """Every step's scalars, without reading the rest."""
        return map(self.row, range(len(self)))

    def row(self, index: int) -> Row:
        with self._reading:
            return container.read_row(self._stream, self._offsets[2 * index + 1])

    def ruling(self, index: int) -> Ruling | None:
        """The supervisor's, on the decision from this step."""
        index = range(len(self))[index]
        if index == self.decisions or not self.supervised:
            return None
        with self._reading:
            return container.read_ruling(self._stream, self._offsets[2 * index + 3])

    def checksums(self, index: int) -> list[int]:
        """Equal for two runs whose step holds the same, bit for bit."""
        return self._checksums[2 * index : 2 * index + 2].tolist()

    def step_at(self, time: float) -> int:
        """The last step at or before a time."""
        return step_at(self.times, time)

    def latent_at(self, time: float) -> LatentContext:
        """The truth at any time. Unlike observation and belief, it moves between decisions."""
        index = self.step_at(time)
        latent: LatentContext = self[index].latent
        if index == self.decisions or not (latent.truth and (later := self[index + 1].latent.truth)):
            return latent
        start, end = self.times[index : index + 2].tolist()
        truth = latent.truth.towards(later, max(0.0, (time - start) / (end - start)))
        return latent if truth is latent.truth else replace(latent, truth=truth)

    def decision(self, index: int) -> DecisionContext:
        """Why the policy chose what it did from this step."""
        index = range(len(self))[index]
        if index not in self._decisions or index + 1 >= len(self):
            later, scenario = self[index + 1] if index < self.decisions else None, self.scenario
            cost = [
                self.column(name)[index + 1] if later else math.nan
                for name in ("decision_time", "model_calls")
            ]
            context = DecisionContext(
                scenario.world,
                scenario.map,
                later and later.reasons,
                cost[0],
                cost[1],
                self.ruling(index),
                not later,
            )
            # The same object, so that its view is not redrawn.
            self._decisions = {index: context} if later else {}
            return context
        return self._decisions[index]

    def save(self, path: str | Path, *, force: bool = False) -> None:
        with finished(Path(path), force) as scratch, scratch.open("wb") as copy:
            while block := self._block(copy.tell()):
                copy.write(block)

    def describe(self) -> dict[str, Any]:
        """What `beliefscope info` reports."""
        header, errors = self.header, self.columns.get("position_error", np.empty(0))
        errors = errors[np.isfinite(errors)]
        made = {
            "fingerprint": header.fingerprint,
            "seed": header.seed,
            "agent": self.scenario.settings.subject,
        }
        made |= {"policy": header.policy, "policy_input": header.policy_input}
        scored = (
            {"position_rmse": math.sqrt(np.mean(errors**2)), "final_position_error": errors[-1].item()}
            if len(errors)
            else {}
        )
        return {
            "scenario": self.scenario.name,
            "world": self.scenario.world,
            **(made if header.simulated else {"description": self.scenario.settings.description}),
            "origin": header.origin,
            **({"decisions": self.decisions} if self.decides else {"steps": len(self)}),
            "duration": self.last.time,
            "complete": self.complete,
            "reason": self.last.reason,
            **({"return": self.last.total_reward} if self.decides else {}),
            "events": dict(Counter(name for _, name in self.events)),
            **({"vetoes": dict(Counter(self.vetoes.values()).most_common())} if self.supervised else {}),
            **self._about_belief(),
            **(scored or {"calibration": "unavailable, since no step has both a truth and a belief"}),
            "findings": [finding._asdict() for finding in self.findings],
        }

    def _block(self, offset: int) -> bytes:
        with self._reading:
            self._stream.seek(offset)
            return self._stream.read(1 << 20)

    def _read(self, index: int) -> Step:
        world, site, sensors = self.scenario.world, self.scenario.map, self.scenario.settings.sensors
        now = self._record(index)
        (_, seen, age), (believed, held, stale) = (
            self._latest(name, index, now) for name in ("observation_age", "belief_age")
        )
        problem = next((INVALID[name] for name in held.row.events if name in INVALID and not held.belief), "")

        def latent(step: int, record: Record) -> LatentContext:
            history = MappingProxyType({name: column[: step + 1] for name, column in self.columns.items()})
            return LatentContext(world, site, sensors, record.truth, history)

        truth = latent(index, now)
        contexts = (
            ObservationContext(world, sensors, seen.observation, age),
            BeliefContext(world, site, held.belief, stale, problem),
        )
        return Step(
            now.row, truth, *contexts, truth if believed == index else latent(believed, held), now.reasons
        )

    def _latest(self, column: str, index: int, now: Record) -> tuple[int, Record, float]:
        """A log's step holds only what is new. This finds the step that holds the rest, and its age."""
        age = now.row.values.get(column) or 0.0
        source = self.step_at(self.times[index] - age) if age else index
        return source, self._record(source) if age else now, age

    def _record(self, index: int) -> Record:
        try:
            return container.read_record(
                self._stream, self.scenario.world, *self._offsets[2 * index : 2 * index + 2]
            )
        except Exception as error:  # damaged bytes can fail in any of the decoders
            raise InputError(
                f"{self.path}: step {index} is damaged. Other steps may still be read."
            ) from error


def step_at(times: np.ndarray, time: float) -> int:
    return max(0, int(times.searchsorted(time + SLACK, "right")) - 1)


def clock(runs: Sequence[Run]) -> np.ndarray:
    """The times of the steps that runs are shown by: those of the longest."""
    return max(runs, key=lambda run: run.duration).times


def load(path: str | Path) -> Run:
    """Open a recording."""
    return Run(path)


def check_run(run: object) -> Run:
    if not isinstance(run, Run):
        raise InputError(
            f"Expected a run from beliefscope.run or beliefscope.load, not a {type(run).__name__}."
        )
    return run


def is_recording(source: object) -> bool:
    """Whether a SOURCE is meant as a recording, by its name or its first bytes."""
    if not isinstance(source, str | Path):
        return False
    try:
        with Path(source).open("rb") as stream:
            if stream.read(len(container.MAGIC)) == container.MAGIC:
                return True
    except OSError:
        pass
    return Path(source).suffix.lower() == ".mcap"
