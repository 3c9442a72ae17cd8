"""Whether a belief's regions hold the truth as often as they claim to, over many episodes."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from beliefscope.agents.weights import is_weights, read_weights
from beliefscope.belief.cloud import SHARES
from beliefscope.episodes import many
from beliefscope.episodes.comparison import check_comparable
from beliefscope.episodes.episode import prepare
from beliefscope.episodes.findings import find
from beliefscope.episodes.intervals import pooled
from beliefscope.episodes.recording import Run, is_recording
from beliefscope.episodes.steps import Progress, Record
from beliefscope.errors import InputError
from beliefscope.sim.scenario import MAX_SEED

DEFAULT_EPISODES, WORST = 50, 5
ALLOWANCE = 0.03  # how far from 90% the region's coverage may be, beyond its sampling band
AT_50, AT_90 = SHARES.index(0.5), SHARES.index(0.9)


class Score(NamedTuple):
    """One episode's. Arrays are by step, with nan where there is no value."""

    label: str
    seed: int
    covered: np.ndarray  # for each of SHARES, summed over the steps
    time: np.ndarray
    error: np.ndarray
    nees: np.ndarray
    log_score: np.ndarray
    findings: tuple[str, ...]  # their kinds
    unit: str

    @property
    def steps(self) -> int:
        return int(np.isfinite(self.error).sum())

    @property
    def coverage90(self) -> float:
        return float(self.covered[AT_90] / self.steps)

    @property
    def rmse(self) -> float:
        return math.sqrt(np.nanmean(self.error**2))


def score(label: str, seed: int, records: Iterable[Record]) -> Score:
    from beliefscope.belief.measures import covered  # it loads Numba

    total, scalars, events, about = np.zeros(len(SHARES)), [], [], dict[str, Any]()
    for record in records:
        events += [(record.row.step, name) for name in record.row.events]
        scalars.append(record.row.scalars())
        if record.row.values.get("position_error") is not None:
            total, about = total + covered(record.belief, record.truth), about or record.belief.describe()
    columns = {name: np.array([row.get(name) for row in scalars], float) for name in set().union(*scalars)}
    if np.isnan(columns.get("position_error", math.nan)).all():
        raise InputError(
            f"{label}: has no step with both a truth and a belief, so calibration is unavailable."
        )
    kinds = tuple(dict.fromkeys(finding.kind for finding in find(columns, events, about)))
    series = (columns[name].astype(np.float32) for name in ("time", "position_error", "nees", "log_score"))
    return Score(label, seed, total, *series, kinds, about["length_unit"])  # type: ignore[call-arg, arg-type]


@dataclass(frozen=True)
class Calibration:
    name: str
    episodes: Sequence[Score]

    @cached_property
    def curve(self) -> tuple[np.ndarray, np.ndarray]:
        """For each of SHARES, how often its region held the truth, and the half width of the 95% band."""
        return pooled([each.covered for each in self.episodes], [each.steps for each in self.episodes])

    @property
    def coverage(self) -> dict[str, float]:
        return {"50": float(self.curve[0][AT_50]), "90": float(self.curve[0][AT_90])}

    @property
    def position_rmse(self) -> float:
        return math.sqrt(np.nanmean(self._all("error") ** 2))

    @property
    def unit(self) -> str:
        return self.episodes[0].unit.replace("cell", "cells")

    @property
    def worst(self) -> list[Score]:
        """Those whose 90% region missed the truth for the most steps."""
        return sorted(self.episodes, key=lambda each: each.covered[AT_90] - 0.9 * each.steps)[:WORST]

    @property
    def verdict(self) -> str:
        """Of the 90% region: "calibrated", "overconfident", "underconfident" or "undecided"."""
        gap, band = self.curve[0][AT_90] - 0.9, self.curve[1][AT_90]
        if math.isnan(band):
            return "undecided"
        if abs(gap) - band > ALLOWANCE:
            return "overconfident" if gap < 0 else "underconfident"
        return "calibrated" if abs(gap) <= ALLOWANCE and band <= 2 * ALLOWANCE else "undecided"

    @property
    def sentence(self) -> str:
        gap = np.mean(self.curve[0] - SHARES)
        look = "about right" if abs(gap) <= 0.05 else "too small" if gap < 0 else "too large"
        return {
            "calibrated": "Calibrated: the 90% region holds the truth about as often as it claims.",
            "overconfident": "Overconfident: the regions miss the truth too often.",
            "underconfident": "Underconfident: the regions are larger than they need be.",
            "undecided": f"Undecided: the regions look {look}, but it takes more episodes to tell.",
        }[self.verdict]

    def describe(self) -> dict[str, Any]:
        """What `beliefscope calibrate --json` prints."""
        (mean, band), nees = self.curve, self._all("nees")
        bands = [
            None if math.isnan(b) else [max(0, m - b), min(1, m + b)]
            for m, b in zip(mean.tolist(), band.tolist(), strict=True)
        ]
        return {
            "source": self.name,
            "episodes": len(self.episodes),
            "steps": sum(each.steps for each in self.episodes),
            "verdict": self.verdict,
            "coverage": self.coverage,
            "coverage_bands": {"50": bands[AT_50], "90": bands[AT_90]},
            "position_rmse": self.position_rmse,
            "length_unit": self.episodes[0].unit,
            "median_nees": float(np.nanmedian(nees)) if np.isfinite(nees).any() else None,
            "mean_log_score": float(np.nanmean(self._all("log_score"))),
            "findings": dict(Counter(kind for each in self.episodes for kind in each.findings)),
            "reliability": [
                {"share": s, "coverage": m, "band": b}
                for s, m, b in zip(SHARES, mean.tolist(), bands, strict=True)
            ],
            "worst": [
                {
                    "episode": e.label,
                    "seed": e.seed,
                    "coverage90": e.coverage90,
                    "position_rmse": e.rmse,
                    "findings": e.findings,
                }
                for e in self.worst
            ],
        }

    def _all(self, name: str) -> np.ndarray:
        return np.concatenate([getattr(each, name) for each in self.episodes], dtype=float)


def _simulated(source: Any, options: dict[str, Any], seed: int) -> Score:
    return score(f"seed {seed}", seed, prepare(source, repeat=False, **{**options, "seed": seed}).simulate())


def _recorded(run: Run) -> Score:
    records = (Record(step.row, step.latent.truth, None, step.belief.belief) for step in run)
    return score(run.name, run.header.seed, records)


def calibrate(
    source: Any,
    *,
    episodes: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Calibration:
    """Score runs or recordings as they are, or simulate `episodes` of a scenario on seeds from `seed` on.
    The other options are those of `run`."""
    sources = list(source) if isinstance(source, list | tuple) else [source]
    if (
        sources
        and episodes is None
        and not options
        and all(isinstance(s, Run) or is_recording(s) for s in sources)
    ):
        runs = [each if isinstance(each, Run) else Run(each) for each in sources]
        if len({(len(run), *run.checksums(0), *run.checksums(run.decisions)) for run in runs}) < len(runs):
            raise InputError("The same run is given twice, which would make the bands too narrow.")
        check_comparable(list({run.scenario.world for run in runs}))
        return Calibration(
            runs[0].name + f" and {len(runs) - 1} more" * (len(runs) > 1), list(map(_recorded, runs))
        )
    if len(sources) != 1:
        raise InputError("Give one scenario to simulate, or else recordings with no simulation options.")
    source = sources[0].path if isinstance(sources[0], Run) else sources[0]
    count = many.check_count(DEFAULT_EPISODES if episodes is None else episodes)
    header = prepare(source, repeat=False, **options).header
    if cluster and not is_recording(source):  # its workers may not have these files
        policy = (
            read_weights(Path(options["policy"]))
            if is_weights(options.get("policy"))
            else options.get("policy")
        )
        source, options = header.scenario, {"policy": policy, "policy_input": header.policy_input}
    seeds = [(header.seed + k) % (MAX_SEED + 1) for k in range(count)]
    return Calibration(
        header.scenario.name, many.each(partial(_simulated, source, options), seeds, progress, cluster)
    )
