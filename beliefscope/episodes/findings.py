"""Where a filter was in trouble, read from a run's scalars. docs/calibration.md gives the rules."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from beliefscope.episodes.steps import INVALID

SEVERAL = 3  # steps
# The least that the 90% region must hold over a whole run of so many steps, and over any window within one.
# Errors persist, so chance alone brings a healthy filter far below 90%.
LEAST_COVERAGE = {30: 0.1, 100: 0.55, 250: 0.72, 1000: 0.8}
WINDOW, LEAST_IN_WINDOW = 100, 0.3
WILD_NEES = 25
FEW = 20  # effective particles
LEADING = 0.85  # a belief is split while its heaviest mode has less than this

Events = Sequence[tuple[int, str]]
Columns = Mapping[str, np.ndarray]


class Finding(NamedTuple):
    kind: str  # "lost", "overconfident", "depleted", "unexplained", "invalid" or "split"
    start: int  # steps, both included
    end: int
    sentence: str
    evidence: str
    fault: bool = True  # a split belief may be the right one


def stretches(mask: np.ndarray, least: int = 1, gap: int = 0) -> list[tuple[int, int]]:
    """The first and last index of each run with at least that many True, and no longer gap among them."""
    places = np.flatnonzero(mask)
    runs = np.split(places, 1 + np.flatnonzero(np.diff(places) > gap + 1))
    return [(int(run[0]), int(run[-1])) for run in runs if len(run) >= least]


def find(columns: Columns, events: Events, belief: Mapping[str, Any]) -> list[Finding]:
    """`belief` is what a belief says of itself. A measure that is absent finds nothing."""
    absent = np.full(len(columns["time"]), np.nan)
    # A log may have steps with no belief, and those must not break a stretch.
    steps = np.flatnonzero(np.isfinite(columns.get("modes", absent)))
    names = (
        "lost",
        "inside90",
        "position_error",
        "nees",
        "effective_size",
        "modes",
        "mode_mass",
        "heading_error",
    )
    known = {name: columns.get(name, absent)[steps] for name in names}
    lost = list(_lost(known, belief.get("length_unit", "m")))
    found = [*lost, *_overconfident(known, lost), *_turned(known), *_depleted(known, belief), *_split(known)]
    found = [each._replace(start=int(steps[each.start]), end=int(steps[each.end])) for each in found]
    found += [*_unexplained(columns.get("surprise", absent), events), *_invalid(len(absent), events)]
    return sorted(found, key=lambda finding: finding.start)


def _lost(columns: Columns, unit: str) -> Iterator[Finding]:
    """It lasts from when the truth is first far off until it is back in the 90% region."""
    for first, end in stretches((columns["inside90"] < 1) | (columns["lost"] > 0), SEVERAL, gap=1):
        if (
            len(far := np.flatnonzero(columns["lost"][first : end + 1] > 0)) < 2
            or end - first - far[0] < SEVERAL - 1
        ):
            continue
        start = first + int(far[0])
        worst = np.nanmax(columns["position_error"][start : end + 1])
        error = f"{worst:.3g} {unit.replace('cell', 'cells')}"
        evidence = f"For {end - start + 1} steps it was outside the 90% region, with errors up to {error}."
        yield Finding("lost", start, end, "The filter has lost the truth.", evidence)


def _overconfident(columns: Columns, lost: list[Finding]) -> Iterator[Finding]:
    judged = np.isfinite(columns["inside90"])
    for finding in lost:
        judged[finding.start : finding.end + 1] = False
    steps = np.flatnonzero(judged)
    inside = columns["inside90"][steps]
    if len(steps) < min(LEAST_COVERAGE):
        return
    least = np.interp(len(steps), list(LEAST_COVERAGE), list(LEAST_COVERAGE.values()))
    poor = np.full(len(steps), inside.mean() < least)
    if len(steps) >= WINDOW:
        low = np.convolve(inside, np.ones(WINDOW), "valid") < LEAST_IN_WINDOW * WINDOW
        poor |= np.convolve(low, np.ones(WINDOW)) > 0
    for first, last in stretches(poor & (inside < 1), least=15, gap=30):
        held, nees = inside[first : last + 1], columns["nees"][steps[first : last + 1]]
        evidence = f"The 90% region held it in {held.mean():.0%} of {len(held)} steps"
        evidence += (
            f", and the median NEES was {np.nanmedian(nees):,.1f}." if np.isfinite(nees).any() else "."
        )
        sentence = "The filter is overconfident: its regions are too small for its errors."
        yield Finding("overconfident", int(steps[first]), int(steps[last]), sentence, evidence)


def _turned(columns: Columns) -> Iterator[Finding]:
    """Regions are about position, so a wrong heading shows only in the NEES."""
    wrong = (columns["nees"] > WILD_NEES) & (columns["inside90"] == 1) & (columns["heading_error"] > 0)
    for start, end in stretches(wrong, 3 * SEVERAL, gap=SEVERAL):
        error, nees = (np.nanmedian(columns[name][start : end + 1]) for name in ("heading_error", "nees"))
        evidence = (
            f"Its position fits, but its heading is off by {error:.2g} rad, for a median NEES of {nees:,.0f}."
        )
        yield Finding("overconfident", start, end, "The filter is overconfident about its heading.", evidence)


def _depleted(columns: Columns, belief: Mapping[str, Any]) -> Iterator[Finding]:
    sizes = columns["effective_size"]
    for start, end in stretches(sizes < FEW, SEVERAL, gap=10):
        own, count = sizes[start : end + 1], belief.get("particles")
        least = f"{np.nanmin(own):.1f}" + (f" of {count:,}" if count else "")
        evidence = f"The effective size was under {FEW} in {np.sum(own < FEW)} steps, down to {least}."
        yield Finding(
            "depleted", start, end, "The filter is depleted: a few particles carry the weight.", evidence
        )


def _split(columns: Columns) -> Iterator[Finding]:
    for start, end in stretches(
        (columns["modes"] > 1) & (columns["mode_mass"] < LEADING), 2 * SEVERAL, gap=2
    ):
        modes, mass = (np.nanmedian(columns[name][start : end + 1]) for name in ("modes", "mode_mass"))
        evidence = (
            f"For {end - start + 1} steps it had about {modes:.0f} modes, the heaviest with {mass:.0%}."
        )
        yield Finding(
            "split", start, end, "The belief is split between separate places.", evidence, fault=False
        )


def _happens(kind: str, steps: int, events: Events) -> np.ndarray:
    return np.isin(np.arange(steps), [step for step, name in events if name == kind])


def _unexplained(surprise: np.ndarray, events: Events) -> Iterator[Finding]:
    met, reseeded = (_happens(kind, len(surprise), events) for kind in ("unexplained", "reseeded"))
    for start, end in stretches(met & np.isfinite(surprise), gap=10):
        count, worst = met[start : end + 1].sum(), np.nanmax(surprise[start : end + 1])
        what = "this observation" if count == 1 else f"{count} observations here"
        evidence = f"The surprise reached {worst:,.0f} bits{', and it re-seeded' * bool(reseeded[start])}."
        yield Finding("unexplained", start, end, f"Nothing in the belief explains {what}.", evidence)


def _invalid(steps: int, events: Events) -> Iterator[Finding]:
    for kind in INVALID.keys() & {name for _, name in events}:
        for start, end in stretches(_happens(kind, steps, events)):
            yield Finding(
                "invalid",
                start,
                end,
                f"The belief is invalid: {INVALID[kind]}.",
                "It is neither drawn nor scored.",
            )
