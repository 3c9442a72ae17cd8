"""Testing one state: finding a witness, saying whose fault it was, and telling proof from luck."""

import math
import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from beliefscope.agents.policy import load_policy
from beliefscope.episodes.intervals import student
from beliefscope.errors import InputError
from beliefscope.fuzzing.arena import Arena, Result, arena_for
from beliefscope.fuzzing.oracles import ORACLES, Case
from beliefscope.fuzzing.records import Action, Bug, Plan
from beliefscope.sim.scenario import MAX_PARTICLES, MAX_SEED

PAIRS, HOPELESS = 64, 16  # fresh seeds; and after how many it gives up on a witness that is not ahead
AMPLE = 5000  # particles, since ten times a handful is still too few
LEVEL = 0.05  # for the whole pool


class Verdict(NamedTuple):
    bug: Bug | None
    calls: int
    unexplained: bool = False
    unrepeatable: bool = False


class Witness(NamedTuple):
    oracle: str
    first: Sequence[Action]
    fed: Any
    play: Callable[[int | None], Result]  # on a seed's luck


def examine(
    arena: Arena, plan: Plan, index: int, history: Sequence[Action], walks: Sequence[Sequence[Action]]
) -> Verdict:
    snapshot, before = arena.reach(history), arena.calls
    until = min(arena.scenario.settings.horizon, len(history) + (plan.horizon or 0))
    case = Case(arena, plan, snapshot, until, own := arena.play(snapshot, (), until), walks)
    if not (own.failure or plan.quantitative):
        return Verdict(None, arena.calls - before)
    informed = _informed(case)
    gap = informed.play(None) if informed else None
    cured = bool(gap and _beats(case, gap, own))
    witness = informed if cured and own.failure else _search(case) or (informed if cured else None)
    calls = arena.calls - before
    if witness is None:
        return Verdict(None, calls, unexplained=bool(own.failure))
    better = witness.play(None)
    if (
        better != witness.play(None)
        or own != arena.play(snapshot, (), until)
        or not _beats(case, better, own)
    ):
        return Verdict(None, calls, unrepeatable=True)

    perceived = gap and cured and (own.failure or gap.total - own.total > (better.total - own.total) / 2)
    cause: Any = "perception" if perceived else "policy" if gap or arena.fed == "truth" else "unclassified"
    fresh = ((arena.play(snapshot, (), until, luck), witness.play(luck)) for luck in _lucks(case))
    wins, losses, confirmed = _confirm(case, fresh)
    knowable = _knowable(case, witness) if arena.fed == "belief" else None
    shared = next(
        (k for k, pair in enumerate(zip(own.actions, better.actions, strict=False)) if pair[0] != pair[1]), 0
    )
    where = arena.rules.situation(arena.scenario, snapshot.state, own)
    bug = Bug(
        state=index,
        step=len(history),
        until=until,
        parts_at=len(history) + shared,
        kind="qualitative" if own.failure else "quantitative",
        cause=cause,
        label="confirmed" if confirmed else "replayed",
        knowable=knowable,
        blame=_blame(case, knowable) if perceived and arena.fed == "belief" else None,
        oracle=witness.oracle,
        failure=own.failure,
        policy_return=own.total,
        witness_return=better.total,
        perception_gap=gap.total - own.total if gap and not (gap.failure or own.failure) else None,
        witness=tuple(witness.first),
        witness_input=witness.fed,
        wins=wins,
        losses=losses,
        at=own.at if own.failure else arena.rules.place(arena.scenario, snapshot.state),
        group=f"{own.failure or 'loses return'} {where} ({cause})",
    )
    return Verdict(bug, calls)


def _beats(case: Case, other: Result, own: Result) -> bool:
    """Outcome first, then return."""
    if other.failure or own.failure:
        return not other.failure and bool(case.arena.rules.completes(other, own))
    return other.total - own.total > (case.plan.tolerance or 0)


def _informed(case: Case) -> Witness | None:
    """The same policy, fed from the truth, if it is not already and can be."""
    arena = case.arena
    try:
        if arena.fed == "truth" or load_policy(arena.scenario, arena.policy, "truth").input != "truth":
            return None
    except InputError:
        return None
    other = arena_for(arena.scenario, arena.policy, "truth", flawless=True)
    snapshot = other.reach(case.snapshot.actions)
    return Witness("truth", (), "truth", lambda luck: other.play(snapshot, (), case.until, luck))


def _search(case: Case) -> Witness | None:
    """The best that the oracles suggest, cut to the fewest actions that still win."""

    def play(first: Sequence[Action], luck: int | None = None) -> Result:
        return case.arena.play(case.snapshot, first, case.until, luck)

    tried = ((name, first, play(first)) for name in case.plan.oracles for first in ORACLES[name](case))
    if not (winners := [each for each in tried if _beats(case, each[2], case.own)]):
        return None
    name, whole, best = max(winners, key=lambda each: each[2].total)

    def enough(result: Result) -> bool:
        """A saving must not be shortened away."""
        kept = case.own.failure or result.total - case.own.total >= 0.9 * (best.total - case.own.total)
        return _beats(case, result, case.own) and bool(kept)

    sizes = (
        size for size in sorted({round(1.4**n) for n in range(40)}) if size < len(best.actions[: len(whole)])
    )
    first = next((whole[:size] for size in sizes if enough(play(whole[:size]))), whole[: len(best.actions)])
    return Witness(name, first, case.arena.fed, lambda luck: play(first, luck))


def _lucks(case: Case) -> list[int]:
    """Seeds that the search never saw."""
    return [(case.arena.scenario.settings.seed + 2**31 + n) % (MAX_SEED + 1) for n in range(PAIRS)]


def _knowable(case: Case, witness: Witness) -> bool:
    """Whether a witness that needs no truth still wins when the hidden state is drawn from the belief."""
    if witness.fed == "truth" and not case.own.failure:  # only taken once the search has found nothing
        return False
    arena, blind = case.arena, _search(case) if witness.fed == "truth" else witness
    if blind is None:
        return False
    pairs = (
        (arena.play(start, (), case.until, luck), arena.play(start, blind.first, case.until, luck))
        for start, luck in zip(arena.supposed(case.snapshot, PAIRS), _lucks(case), strict=True)
    )
    return _confirm(case, pairs)[2]


def _blame(case: Case, knowable: bool | None) -> Any:
    """The filter is at fault if a better one cures it: ten times the particles, on the world's own model."""
    arena, settings = case.arena, case.arena.scenario.settings
    if count := settings.filter.particles:  # an exact one cannot be bettered
        better = {"particles": min(max(10 * count, AMPLE), MAX_PARTICLES)}
        own = type(settings.filter)(**settings.filter.model_dump(exclude={"assume"}) | better)
        scenario = replace(arena.scenario, settings=settings.model_copy(update={"filter": own}))
        richer = Arena(scenario, arena.policy, arena.fed)
        if _beats(case, richer.play(richer.reach(case.snapshot.actions), (), case.until), case.own):
            return "filter"
    return "uncertainty" if knowable else "sensors"


def _confirm(case: Case, pairs: Iterable[tuple[Result, Result]]) -> tuple[int, int, bool]:
    """From PAIRS runs of the policy and of a witness: the witness's wins and losses, and whether it is
    better beyond doubt. Giving up early can only withhold that."""
    wins, losses, gains, level = 0, 0, [], LEVEL / case.plan.pool
    for n, (own, other) in enumerate(pairs):
        if case.own.failure:
            wins += bool(own.failure) and _beats(case, other, own)
            losses += bool(other.failure and not own.failure)
        elif other.failure and not own.failure:  # no return makes up for that
            return wins, losses + 1, False
        else:
            gains.append(0 if own.failure else other.total - own.total)
            wins, losses = wins + (gains[-1] > 0), losses + (gains[-1] < 0)
        if n + 1 == HOPELESS and wins <= losses:
            return wins, losses, False
    if case.own.failure:
        return wins, losses, sign_test(wins, losses) <= level
    mean = statistics.fmean(gains)
    error = math.sqrt(math.fsum((gain - mean) ** 2 for gain in gains) / (PAIRS - 1) / PAIRS)
    return wins, losses, mean - student(1 - level, PAIRS - 1) * error > (case.plan.tolerance or 0)


def sign_test(wins: int, losses: int) -> float:
    """The chance of at least that many wins from a fair coin."""
    return sum(math.comb(wins + losses, k) for k in range(losses + 1)) * 0.5 ** (wins + losses)
