"""`beliefscope fuzz`: grow a pool, test its states, and record each group's best example."""

import logging
import math
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from beliefscope.agents.policy import built_in, load_policy
from beliefscope.agents.weights import is_weights, read_weights
from beliefscope.episodes import many
from beliefscope.episodes.episode import Episode, prepare
from beliefscope.episodes.loop import simulate
from beliefscope.episodes.steps import Progress
from beliefscope.errors import InputError
from beliefscope.files import check_folder, validate
from beliefscope.fuzzing import records
from beliefscope.fuzzing.arena import Arena, arena_for, policy_for
from beliefscope.fuzzing.pool import Grower
from beliefscope.fuzzing.proof import Verdict, examine
from beliefscope.fuzzing.records import Action, Bug, Bugs, Entry, Plan, Pool, Survey
from beliefscope.sim.scenario import MAX_SEED, Scenario
from beliefscope.worlds import has_part, part

AFTERMATH = 1  # steps, since a time limit hides leaving the road on the last


@dataclass(frozen=True)
class Subject:
    """What is being tested. It goes to other processes without its arenas."""

    scenario: Scenario
    policy: Any
    fed: str

    def __reduce__(self) -> Any:
        return Subject, (self.scenario, self.policy, self.fed)

    @cached_property
    def _arenas(self) -> dict[int, Arena]:
        return {}

    def arena(self, seed: int) -> Arena:
        if seed not in self._arenas:
            self._arenas[seed] = arena_for(self.scenario.changed({"seed": seed}), self.policy, self.fed)
        return self._arenas[seed]


def fuzz(
    source: Any,
    output: str | Path,
    *,
    policy: Any = None,
    cluster: str | None = None,
    force: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Survey:
    """Look for states from which a policy does avoidably badly, and write them to a folder. `source` is a
    scenario, or such a folder, whose pool is then tested again. An interrupt keeps what was found.

    Options are those of `run`, and: pool, walk, novelty, bias, oracles, depth, hold, horizon, quantitative,
    tolerance and seconds.
    """
    started, folder, report = time.monotonic(), Path(output), progress or (lambda done, total: None)
    given = {key: value for key in Plan.model_fields if (value := options.pop(key, None)) is not None}
    plan, old = validate(Plan, given, "fuzz"), Survey(source).pool if records.is_survey(source) else None
    if old and (
        options
        or given.keys() & {"pool", "walk", "novelty", "bias"}
        or folder.resolve() == Path(source).resolve()
    ):
        raise InputError(f"{source}: a pool is tested again with its own settings, into another folder.")
    if old and policy is None and old.policy not in built_in(old.world):
        raise InputError(f"{source}: its policy, {old.policy}, is not built in. Name it with --policy.")
    policy = read_weights(Path(policy)) if is_weights(policy) else policy or (old and old.policy)
    options = {"policy_input": old.policy_input} if old else options
    header = prepare(old.scenario if old else source, policy=policy, repeat=False, **options).header
    if not has_part("fuzzing", header.scenario.world):
        raise InputError(f"{header.scenario.name}: its world has no failures to look for.")
    check_folder(folder, force)
    subject = Subject(header.scenario, policy or header.policy, header.policy_input)
    plan, limit = _completed(plan, subject), plan.seconds or math.inf

    entries, typical, stopped = list(old.entries if old else ()), old.typical_return if old else 0.0, ""
    try:
        if not old:
            typical = _grow(subject, plan, entries, limit / 3, report)
            short = len(entries) < plan.pool and time.monotonic() > started + limit / 3
            stopped = "out of time" * short
    except KeyboardInterrupt:
        stopped = "interrupted"
    pool = Pool(
        world=header.scenario.settings.world,
        name=header.scenario.name,
        policy=header.policy,
        policy_input=header.policy_input,
        settings=header.scenario.settings.model_dump(mode="json"),
        map=header.scenario.map.model_dump(mode="json"),
        typical_return=typical,
        entries=tuple(entries),
    )
    tolerance = max(1e-6, 0.01 * abs(typical)) if plan.tolerance is None else plan.tolerance
    plan = plan.model_copy(update={"tolerance": tolerance, "pool": max(plan.pool, len(entries))})
    folder.mkdir(parents=True, exist_ok=True)
    for kind in ("policy", "witness") * records.is_survey(folder):  # an earlier run's, which --force replaces
        for path in folder.glob(f"*-{kind}.mcap"):
            if path.name.removesuffix(f"-{kind}.mcap").isdigit():
                path.unlink()
    records.write(pool, folder / records.POOL)
    verdicts: list[Verdict] = []
    deadline = time.monotonic() + 2 * limit / 3
    try:
        for verdict in (
            ()
            if stopped == "interrupted"
            else many.stream(partial(_test, subject, plan), _jobs(pool), cluster)
        ):
            verdicts.append(verdict)
            report(plan.pool + len(verdicts), plan.pool + len(entries))
            if time.monotonic() > deadline and len(verdicts) < len(entries):
                stopped = "out of time"
                break
    except KeyboardInterrupt:
        stopped = "interrupted"
    _keep(subject, pool, plan, verdicts, stopped, folder)
    return Survey(folder)


def _completed(plan: Plan, subject: Subject) -> Plan:
    """What takes many runs from every state is on by default only where runs are nearly free."""
    arena = subject.arena(subject.scenario.settings.seed)
    bias = "return" if arena.compiled else "error" if subject.fed == "belief" else "uniform"
    usual = {"bias": bias, "hold": arena.rules.HOLD, "horizon": arena.rules.HORIZON}
    usual |= {"quantitative": arena.compiled or plan.tolerance is not None}
    if plan.bias == "error" and subject.fed != "belief":
        raise InputError(f"bias: a policy that is fed from the {subject.fed} has no belief to be in error.")
    return plan.model_copy(update={key: value for key, value in usual.items() if getattr(plan, key) is None})


def _grow(subject: Subject, plan: Plan, entries: list[Entry], seconds: float, report: Progress) -> float:
    """Fill `entries`, and return the policy's typical return."""
    settings, count = subject.scenario.settings, part("fuzzing", subject.scenario.world).EPISODES
    arenas = [
        subject.arena((settings.seed + k) % (MAX_SEED + 1)) for k in range(min(count, -(-plan.pool // 20)))
    ]
    own = [arena.play(arena.reach(()), (), settings.horizon) for arena in arenas]
    deadline = time.monotonic() + seconds  # from here, since the first run may have compiled
    for entry in Grower(arenas, plan, np.random.default_rng(settings.seed)).grow(
        [each.actions for each in own]
    ):
        entries += [entry] if entry else []
        report(len(entries), 2 * plan.pool)
        if len(entries) == plan.pool or time.monotonic() > deadline:
            break
    return float(np.mean([abs(each.total) for each in own]))


def _jobs(pool: Pool) -> list[Any]:
    walks = defaultdict(list)
    for entry in pool.entries:
        walks[entry.parent].append(entry.walk)
    return [(n, pool.entries[n].seed, history, walks[n]) for n, history in enumerate(pool.histories())]


def _test(subject: Subject, plan: Plan, job: Any) -> Verdict:
    index, seed, history, walks = job
    return examine(subject.arena(seed), plan, index, history, walks)


def _keep(
    subject: Subject, pool: Pool, plan: Plan, verdicts: list[Verdict], stopped: str, folder: Path
) -> None:
    bugs = sorted((each.bug for each in verdicts if each.bug), key=lambda bug: bug.merit, reverse=True)
    best = sorted({bug.group: n for n, bug in reversed([*enumerate(bugs)])}.values())
    histories = pool.histories()
    jobs = [
        (rank, bugs[n], pool.entries[bugs[n].state].seed, histories[bugs[n].state])
        for rank, n in enumerate(best, 1)
    ]
    try:
        if jobs and stopped == "interrupted":
            logging.getLogger("beliefscope").warning("Recording what was found. Ctrl-C again skips that.")
        for n, names in zip(best, many.stream(partial(_record, subject, folder), jobs), strict=True):
            bugs[n] = bugs[n].model_copy(update={"recordings": names})
    except KeyboardInterrupt:
        stopped = "interrupted"
    finally:
        counts: dict[str, Any] = {
            name: sum(getattr(each, name) for each in verdicts) for name in ("unexplained", "unrepeatable")
        }
        calls = tuple(each.calls for each in verdicts)
        found = Bugs(
            plan=plan, tested=len(verdicts), stopped=stopped, calls=calls, bugs=tuple(bugs), **counts
        )
        records.write(found, folder / records.BUGS)


def _record(subject: Subject, folder: Path, job: tuple[int, Bug, int, Sequence[Action]]) -> tuple[str, str]:
    rank, bug, seed, history = job
    settings, names = subject.scenario.settings, (f"{rank}-policy.mcap", f"{rank}-witness.mcap")
    changes = {"seed": seed, **settings.time_limit(min(settings.horizon, bug.until + AFTERMATH))}
    scenario = subject.scenario.changed(changes)
    rulings = _rulings(subject, scenario, history)
    for name, first, fed in zip(names, ((), bug.witness), (subject.fed, bug.witness_input), strict=True):
        then = policy_for(scenario, subject.policy, fed, flawless=fed != subject.fed)
        policy = replace(then, script=[*history, *first], rulings=rulings)
        origin = f"{'witness' if name == names[1] else 'fuzzed'} from step {bug.step}"
        Episode(scenario, policy, origin=origin).run().save(folder / name, force=True)
    return names


def _rulings(subject: Subject, scenario: Scenario, history: Sequence[Action]) -> list[Any]:
    """The supervisor's, for as long as the history is the policy's own episode. Without them, a fallback
    would look like the policy's choice."""
    if not scenario.settings.supervisor:
        return []
    records = islice(simulate(scenario, load_policy(scenario, subject.policy, subject.fed)), 1, None)
    shared = takewhile(lambda pair: pair[0] == pair[1].row.action, zip(history, records, strict=False))
    return [record.ruling for _, record in shared]
