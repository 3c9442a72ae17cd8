"""Where runs part."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from string import ascii_uppercase
from typing import Any, NamedTuple

from beliefscope.episodes.recording import Run, check_run
from beliefscope.errors import InputError

MAX_RUNS = 6
LETTERS = ascii_uppercase[:MAX_RUNS]


class Difference(NamedTuple):
    step: int
    what: str  # "action", "truth", "observation", "belief", "reward", "outcome" or "length"


def check_comparable(worlds: Sequence[str]) -> None:
    if not 0 < len(worlds) <= MAX_RUNS:
        raise InputError(f"From 1 to {MAX_RUNS} runs can be shown together, not {len(worlds)}.")
    if len(set(worlds)) > 1:
        raise InputError(f"Runs of different worlds ({', '.join(dict.fromkeys(worlds))}) cannot be compared.")


def differences(*runs: Run) -> list[Difference]:
    """The first step at which these runs are not all the same, bit for bit. If their actions part only later,
    that step follows. Identical runs give an empty list."""
    check_comparable([check_run(run).scenario.world for run in runs])
    return list(_differences(runs, tuple(map(len, runs)))) if len(runs) > 1 else []


@lru_cache(maxsize=2)
def _differences(runs: tuple[Run, ...], lengths: tuple[int, ...]) -> tuple[Difference, ...]:
    shared, (first, *others) = range(min(lengths)), runs
    step = next((k for k in shared if any(run.checksums(k) != first.checksums(k) for run in others)), None)
    if step is None:
        return (Difference(len(shared), "length"),) * (len(shared) < max(lengths))
    acted = next((k for k in shared if any(run.actions[k] != first.actions[k] for run in others)), step)
    return (Difference(step, _what(runs, step)), *[Difference(acted, "action")] * (acted > step))


@lru_cache(maxsize=2)
def own_settings(runs: tuple[Run, ...]) -> list[list[str]]:
    """For each run, its values of the first two settings on which runs of one scenario disagree."""
    flat = [dict(_flattened(run.scenario.settings.model_dump(exclude={"seed"}))) for run in runs]
    keys = dict.fromkeys(
        key for each in flat for key in each if any(other.get(key) != each[key] for other in flat)
    )
    named = list(keys)[:2] if len({run.scenario.name for run in runs}) == 1 else []
    return [
        [
            f"{key.removeprefix('sensors.').removeprefix('filter.')} {each[key]}"
            for key in named
            if key in each
        ]
        for each in flat
    ]


def _flattened(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        yield from (
            _flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]
        )


def _what(runs: Sequence[Run], index: int) -> str:
    """The earliest link of the chain that differs."""
    steps = [run[index] for run in runs]
    chain = {
        "action": [step.row.action for step in steps],
        "truth": [step.latent.truth for step in steps],
        "observation": [step.observation.observation for step in steps],
        "belief": [run.checksums(index)[0] for run in runs],
        "reward": [step.row.reward_terms for step in steps],
    }
    return next((name for name, each in chain.items() if any(v != each[0] for v in each)), "outcome")
