"""Prints the tables in docs/belief.md and docs/calibration.md, on seeds that played no part in tuning."""

import sys
from collections import Counter
from functools import partial

import numpy as np
from harness import row

import beliefscope
from beliefscope.episodes import many

FIRST = int(sys.argv[1]) if len(sys.argv) > 1 else 60_000
NEAR, LAP = 0.1, 180  # m; decisions, at the speed of `kidnapped`


def tally(name, seed):
    run = beliefscope.run(name, seed=seed)
    columns, count = run.columns, Counter(event for _, event in run.events)
    progress = run.period * np.maximum(0, columns["speed"] * np.cos(columns["phi"])).sum()
    count["success"] += (
        run.last.truncated and progress >= 5 and np.mean(columns["v_command"][1:] == 0) <= 0.25
    )
    count["found"] = run.last.values["position_error"] < NEAR
    count["no fault"] = not any(finding.fault for finding in run.findings)
    clouds = ((step.belief.belief.particles, step.latent.truth.position) for step in run)
    near = (cloud["weight"][np.hypot(*(cloud["position"] - at).T) < 0.15].sum() for cloud, at in clouds)
    count["never lost"] += min(near) >= 0.005
    sure = (columns["position_error"] < NEAR) & (columns["mode_mass"] > 0.9)
    moved = next((step for step, event in run.events if event == "kidnapped"), len(run))
    waits = [k - moved for k in range(moved, len(run) - 10) if sure[k : k + 10].all()]
    return count, waits[0] if waits else np.inf


row(
    "Scenario", "Successes", "Stops served", "Collisions", "Ends within 10 cm", "Truth kept", "No fault found"
)
row(*["---"] * 7)
for name in "stop-and-duck", "blind-corner", "lost-duckiebot", "kidnapped":
    counts, waits = zip(*many.each(partial(tally, name), range(FIRST, FIRST + 100)), strict=True)
    count = sum(counts, Counter())
    stops = count["full_stop"] + count["stop_violation"]
    served = f"{count['full_stop']} of {stops}" if stops else "no sign"
    crashes = count["collision_duck"] + count["other_collision"]
    row(
        f"`{name}`", count["success"], served, crashes, count["found"], count["never lost"], count["no fault"]
    )
print(
    f"\nFound again within a lap: {np.sum(np.array(waits) <= LAP)}; median {np.median(waits):.0f} decisions\n"
)

row("Scenario", "In the 50% region", "In the 90% region", "RMSE")
row(*["---"] * 4)
for name in "stop-and-duck", "blind-corner", "predator-prey":
    facts = beliefscope.calibrate(name, episodes=200, seed=FIRST).describe()
    held = [
        "{:.1%} ({:.1%} to {:.1%})".format(facts["coverage"][s], *facts["coverage_bands"][s])
        for s in ("50", "90")
    ]
    row(f"`{name}`", *held, f"{facts['position_rmse']:.3g} {facts['length_unit']}")
