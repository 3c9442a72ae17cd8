"""A Run: one episode, read from its recording a step at a time."""

import math
import operator
import shutil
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

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        try:
            self._stream = self.path.open("rb")
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from None
        weakref.finalize(self, self._stream.close)
        self.header, self._scanned = container.read_header(self._stream, path)
        self.scenario = self.header.scenario
        self.events: list[tuple[int, str]] = []  # step and name
        self.columns: MappingProxyType[str, np.ndarray]  # each scalar by step; nan where it is absent
        self._scalars: dict[str, array[float]] = defaultdict(lambda: array("d"))
        self._offsets = array("q")  # two per step
        self._recent: dict[int, Step] = {}
        if not self.refresh():
            raise InputError(f"{path}: holds no readable step. It was cut short at the start, or is damaged.")

    def refresh(self) -> bool:
        """Take in steps written since the last look. Returns whether there were any."""
        before = len(self)
        for row, bulk, start, self._scanned in container.read_rows(self._stream, self._scanned):  # noqa: B020
            self.last = row
            self._offsets.extend((bulk, start))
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
        if index not in self._recent:
            self._recent[index] = self._read(index)
            if len(self._recent) > 4:
                del self._recent[next(iter(self._recent))]
        return self._recent[index]

    def rows(self) -> Iterator[Row]:
        """Every step's scalars, without reading the rest."""
        return (container.read_row(self._stream, offset) for offset in self._offsets[1::2])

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
            self._stream.seek(0)
            shutil.copyfileobj(self._stream, copy)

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
            "decisions": self.decisions,
            "duration": self.last.time,
            "complete": self.complete,
            "reason": self.last.reason,
            "return": self.last.total_reward,
            "events": {name: names.count(name) for name in dict.fromkeys(names)},
            **self[0].belief.belief.describe(),
            "position_rmse": float(np.sqrt(np.mean(self.columns["position_error"] ** 2))),
            "final_position_error": self.last.values["position_error"],
        }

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
