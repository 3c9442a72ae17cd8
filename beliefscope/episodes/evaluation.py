"""How well policies do over many episodes, and what their decisions cost."""

import math
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from beliefscope.agents.decision import decision_of
from beliefscope.agents.policy import Percept, load_policy
from beliefscope.agents.weights import is_weights, read_weights
from beliefscope.episodes import many
from beliefscope.episodes.episode import Episode, prepare
from beliefscope.episodes.intervals import pooled
from beliefscope.episodes.steps import Progress
from beliefscope.errors import InputError
from beliefscope.files import check_folder, check_output
from beliefscope.sim.scenario import MAX_SEED, Scenario
from beliefscope.worlds import part

DEFAULT_EPISODES = 30


class Played(NamedTuple):
    """One episode."""

    seed: int
    total: float
    reason: str
    ratios: dict[str, tuple[float, float]]  # the world's measures, each as a sum and what it is divided by
    seconds: np.ndarray  # by decision
    calls: int | None  # in all; None if the policy does not say


class Entrant(NamedTuple):
    scenario: Scenario
    policy: Any
    fed: str
    name: str
    setting: str  # as "key=value", in a sweep


def _play(job: tuple[Entrant, int]) -> Played:
    from beliefscope.episodes.loop import simulate  # it loads Numba

    entrant, seed = job
    scenario = entrant.scenario.changed({"seed": seed})
    policy, seconds, calls = load_policy(scenario, entrant.policy, entrant.fed), [], []

    def timed(percept: Percept) -> Any:
        started, choice = time.perf_counter(), policy.act(percept)
        spent, cost = time.perf_counter() - started, decision_of(choice).cost
        seconds.append(spent if cost is None or cost.seconds is None else cost.seconds)
        calls.append(cost.calls if cost else None)
        return choice

    steps, vetoes = [], 0
    for record in simulate(scenario, replace(policy, act=timed)):
        steps.append((record.row, record.truth))
        vetoes += bool(record.ruling and record.ruling.vetoed)
    tally = getattr(part("agents", scenario.world), "tally", None)
    ratios = {
        "episode_length": (len(steps) - 1.0, 1.0),
        **(tally(scenario.settings, steps[1:]) if tally else {}),
        **({"vetoed": (vetoes, len(steps) - 1)} if record.ruling else {}),
    }
    last = steps[-1][0]
    return Played(
        seed,
        last.total_reward,
        last.reason,
        ratios,
        np.array(seconds, np.float32),
        None if None in calls else sum(filter(None, calls)),
    )


def _interval(values: Sequence[float]) -> tuple[float, list[float] | None]:
    mean, half = pooled(values, np.ones(len(values)))
    return float(mean), None if math.isnan(half) else [float(mean - half), float(mean + half)]


@dataclass(frozen=True)
class Result:
    """One policy's, at one setting."""

    policy: str
    fed: str
    setting: str
    episodes: Sequence[Played]

    @property
    def returns(self) -> np.ndarray:
        return np.array([each.total for each in self.episodes])

    def measure(self, name: str) -> float | None:
        """None if there was never an occasion for it."""
        total, count = np.sum([each.ratios[name] for each in self.episodes], axis=0)
        return float(total / count) if count else None

    def describe(self) -> dict[str, Any]:
        mean, interval = _interval(self.returns.tolist())
        seconds = np.concatenate([each.seconds for each in self.episodes])
        calls = [each.calls for each in self.episodes]
        return {
            "policy": self.policy,
            "policy_input": self.fed,
            **({"setting": self.setting} if self.setting else {}),
            "episodes": len(self.episodes),
            "mean_return": mean,
            "return_interval": interval,
            "termination_counts": dict(Counter(each.reason for each in self.episodes).most_common()),
            **{name: self.measure(name) for name in self.episodes[0].ratios},
            "returns": self.returns.tolist(),
            "cost": {
                "mean_seconds": float(seconds.mean()) if len(seconds) else None,
                "p95_seconds": float(np.quantile(seconds, 0.95)) if len(seconds) else None,
                "mean_model_calls": None
                if None in calls or not len(seconds)
                else sum(filter(None, calls)) / len(seconds),
            },
        }


@dataclass(frozen=True)
class Evaluation:
    name: str
    seeds: Sequence[int]
    results: Sequence[Result]  # by setting, then by policy
    policies: int

    def label(self, result: Result) -> str:
        return ", ".join(
            filter(None, (result.policy * (self.policies > 1 or not result.setting), result.setting))
        )

    @property
    def differences(self) -> list[dict[str, Any]]:
        """Returns on the same seeds, against the first policy; or for one policy, against the first
        setting."""
        found, group = [], self.policies if self.policies > 1 else len(self.results)
        for n, result in enumerate(self.results):
            if (base := self.results[n - n % group]) is not result:
                mean, interval = _interval((result.returns - base.returns).tolist())
                found.append(
                    {
                        "of": self.label(result),
                        "against": self.label(base),
                        "mean": mean,
                        "interval": interval,
                    }
                )
        return found

    def describe(self) -> dict[str, Any]:
        """What `beliefscope evaluate --json` prints."""
        results = [result.describe() for result in self.results]
        rest = results[0] if len(results) == 1 else {"results": results, "differences": self.differences}
        return {"scenario": self.name, **rest, "seeds": list(self.seeds)}


def _seeds(scenario: Scenario, episodes: int | None, consecutive: bool) -> list[int]:
    listed, count = [scenario.settings.seed], None
    if own := getattr(scenario.settings, "evaluation", None):
        listed = (not consecutive and (own.seeds or own.final_seeds)) or listed
        count = own.episodes or own.final_episodes
    count = many.check_count((count or DEFAULT_EPISODES) if episodes is None else episodes)
    return [(listed[k % len(listed)] + k) % (MAX_SEED + 1) for k in range(count)]


def evaluate(
    source: Any,
    policies: Any = None,
    *,
    episodes: int | None = None,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    failures: str | Path | None = None,
    cluster: str | None = None,
    force: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Evaluation:
    """Play a policy, or each of a list, on the same seeds.

    Options, besides those of `run`:
        episodes: by default as the scenario's `evaluation` section says, as are the seeds without `seed`
        sweep: {"section.key": values}, to repeat it over one setting
        failures: a folder in which to record the episodes that did not succeed
        cluster: a Dask scheduler's address
    """
    policies = list(policies) if isinstance(policies, list | tuple) else [policies]
    policies = [read_weights(Path(each)) if is_weights(each) else each for each in policies] or [None]
    if sweep and (
        len(sweep) > 1 or not all(isinstance(values, list | tuple) and values for values in sweep.values())
    ):
        raise InputError("sweep: give one setting, with a list of its values.")
    fixing = {"agent.input": "policy_input", "agent.name": "agent", "filter.particles": "particles"}
    for key in sweep or ():
        if key.endswith(("seed", "seeds", "episodes")):
            raise InputError(f"sweep: {key} is fixed by the episodes, so it cannot vary.")
        if options.get(fixing.get(key, "steps" * key.endswith("max_steps"))) is not None:
            raise InputError(f"sweep: {key} is fixed by another option, so it cannot vary.")
    entrants = []
    for change in [{key: value} for key, values in (sweep or {}).items() for value in values] or [{}]:
        for policy in policies:
            header = prepare(
                source,
                policy=policy,
                repeat=False,
                **{**options, "overrides": {**(options.get("overrides") or {}), **change}},
            ).header
            for key, used in ("agent.input", header.policy_input), ("agent.policy", header.policy):
                if change.get(key) not in (None, used):
                    raise InputError(
                        f"sweep: {key} is fixed by the policy {header.policy}, so it cannot vary."
                    )
            setting = "".join(f"{key}={value}" for key, value in change.items())
            entrants.append(
                Entrant(header.scenario, policy or header.policy, header.policy_input, header.policy, setting)
            )
    seeded = options.get("seed") is not None or "seed" in (options.get("overrides") or {})
    seeds = _seeds(entrants[0].scenario, episodes, seeded)
    if failures is not None:
        if not hasattr(part("agents", entrants[0].scenario.world), "tally"):
            raise InputError("failures: this world has no measure of success, so nothing can fail.")
        check_folder(Path(failures), force)
    played = many.each(_play, [(entrant, seed) for entrant in entrants for seed in seeds], progress, cluster)
    results = [
        Result(e.name, e.fed, e.setting, played[n * len(seeds) :][: len(seeds)])
        for n, e in enumerate(entrants)
    ]
    if failures is not None:
        Path(failures).mkdir(parents=True, exist_ok=True)
        lost = [
            (n, e, each.seed)
            for n, e in enumerate(entrants, 1)
            for each in results[n - 1].episodes
            if not each.ratios.get("success", (1,))[0]
        ]
        many.each(partial(_keep, Path(failures), force), list(dict.fromkeys(lost)))
    return Evaluation(entrants[0].scenario.name, seeds, results, len(policies))


def _keep(folder: Path, force: bool, failure: tuple[int, Entrant, int]) -> None:
    """A seed always gives the same episode, so it is simply played again."""
    number, entrant, seed = failure
    scenario = entrant.scenario.changed({"seed": seed})
    words = f"{number} {entrant.name} {entrant.setting} seed {seed}"
    path = folder / (
        "-".join("".join(c if c.isalnum() or c in "._" else " " for c in words).split()) + ".mcap"
    )
    check_output(path, force)
    Episode(scenario, load_policy(scenario, entrant.policy, entrant.fed), output=path, force=force).run()
