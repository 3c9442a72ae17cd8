"""A Run: one episode, read from its recording a step at a time."""

import math
import operator
import threading
import weakref
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np

from beliefscope.episodes import container
from beliefscope.episodes.contexts import BeliefContext, LatentContext, ObservationContext
from beliefscope.episodes.findings import Finding, find
from beliefscope.episodes.steps import Row
from beliefscope.errors import InputError
from beliefscope.files import finished


@dataclass(frozen=True, eq=False)
class Step:
    row: Row
    latent: LatentContext
    observation: ObservationContext
    belief: BeliefContext


class Run(Sequence[Step]):
    """`run[0]` is the start and `run[k]` the moment after decision k. Only scalars are held in memory."""

    def __init__(self, path: str | Path, name: str = "") -> None:
        self.path = Path(path)
        self.name = name or self.path.name  # what a comparison calls it
        self._reading = threading.Lock()  # the window and an export share a run
        try:
            self._stream = self.path.open("rb")
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from None
        weakref.finalize(self, self._stream.close)
        self.header, self._scanned = container.read_header(self._stream, path)
        self.scenario = self.header.scenario
        self.events: list[tuple[int, str]] = []  # step and name
        self.actions: list[Any] = []  # by step; None at the start
        self.columns: MappingProxyType[str, np.ndarray]  # each scalar by step; nan where it is absent
        self._scalars: dict[str, array[float]] = defaultdict(lambda: array("d"))
        self._offsets = array("q")  # two per step
        self._recent: dict[int, Step] = {}
        self._findings: tuple[int, list[Finding]] = 0, []  # and of how many steps
        if not self.refresh():
            raise InputError(f"{path}: holds no readable step. It was cut short at the start, or is damaged.")

    def refresh(self) -> bool:
        """Take in steps written since the last look. Returns whether there were any."""
        before = len(self)
        with self._reading:
            for row, bulk, start, end in container.read_rows(self._stream, self._scanned):
                self.last, self._scanned = row, end
                self._offsets.extend((bulk, start))
                self.actions.append(row.action)
                self.events += [(row.step, name) for name in row.events]
                for name, value in row.scalars().items():
                    self._scalars[name].append(math.nan if value is None else value)
        if len(self) > before:
            self.columns = MappingProxyType(
                {name: np.frombuffer(bytes(v)) for name, v in self._scalars.items()}
            )
        return len(self) > before

    @property
    def decisions(self) -> int:
        return len(self) - 1

    @property
    def period(self) -> float:
        return float(self.scenario.settings.period)

    @property
    def duration(self) -> float:
        return self.decisions * self.period

    @property
    def complete(self) -> bool:
        """Whether the recording reaches the end of its episode."""
        return self.last.terminated or self.last.truncated

    @property
    def findings(self) -> list[Finding]:
        """Where the filter was in trouble, in order."""
        if self._findings[0] != len(self):
            self._findings = len(self), find(self.columns, self.events, self[0].belief.belief.describe())
        return self._findings[1]

    def __len__(self) -> int:
        return len(self._offsets) // 2

    def __repr__(self) -> str:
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

    def rows(self) -> Iterator[Row]:
        """Every step's scalars, without reading the rest."""
        return map(self.row, range(len(self)))

    def row(self, index: int) -> Row:
        with self._reading:
            return container.read_row(self._stream, self._offsets[2 * index + 1])

    def checksums(self, index: int) -> list[int]:
        """Equal for two runs whose step holds the same, bit for bit."""
        with self._reading:
            return [container.read_checksum(self._stream, self._offsets[2 * index + k]) for k in (0, 1)]

    def step_at(self, time: float) -> int:
        """The last step at or before a time."""
        return min(self.decisions, max(0, int(time / self.period + 1e-7)))

    def latent_at(self, time: float) -> LatentContext:
        """The truth at any time. Unlike observation and belief, it moves between decisions."""
        index = self.step_at(time)
        latent: LatentContext = self[index].latent
        if index == self.decisions:
            return latent
        truth = latent.truth.towards(self[index + 1].latent.truth, max(0.0, time / self.period - index))
        return latent if truth is latent.truth else replace(latent, truth=truth)

    def save(self, path: str | Path, *, force: bool = False) -> None:
        with finished(Path(path), force) as scratch, scratch.open("wb") as copy:
            while block := self._block(copy.tell()):
                copy.write(block)

    def describe(self) -> dict[str, Any]:
        """What `beliefscope info` reports."""
        names = [name for _, name in self.events]
        return {
            "scenario": self.scenario.name,
            "world": self.scenario.world,
            "fingerprint": self.header.fingerprint,
            "seed": self.header.seed,
            "agent": self.scenario.settings.subject,
            "policy": self.header.policy,
            "policy_input": self.header.policy_input,
            "origin": self.header.origin,
            "decisions": self.decisions,
            "duration": self.last.time,
            "complete": self.complete,
            "reason": self.last.reason,
            "return": self.last.total_reward,
            "events": {name: names.count(name) for name in dict.fromkeys(names)},
            **self[0].belief.belief.describe(),
            "position_rmse": float(np.sqrt(np.mean(self.columns["position_error"] ** 2))),
            "final_position_error": self.last.values["position_error"],
            "findings": [finding._asdict() for finding in self.findings],
        }

    def _block(self, offset: int) -> bytes:
        with self._reading:
            self._stream.seek(offset)
            return self._stream.read(1 << 20)

    def _read(self, index: int) -> Step:
        world, town, sensors = self.scenario.world, self.scenario.map, self.scenario.settings.sensors
        try:
            record = container.read_record(self._stream, world, *self._offsets[2 * index : 2 * index + 2])
        except Exception as error:  # damaged bytes can fail in any of the decoders
            raise InputError(
                f"{self.path}: step {index} is damaged. Other steps may still be read."
            ) from error
        history = MappingProxyType({name: column[: index + 1] for name, column in self.columns.items()})
        return Step(
            record.row,
            LatentContext(world, town, sensors, record.truth, history),
            ObservationContext(world, sensors, record.observation),
            BeliefContext(world, town, record.belief),
        )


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
