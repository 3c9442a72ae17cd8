"""Prints the table in docs/belief.md: how the belief-fed teacher and its filter do on fresh seeds."""

import math
from collections import Counter

import numpy as np

import beliefscope

SEEDS = range(60_000, 60_100)

print("| Scenario | Successes | Stops served | Collisions | Ends within 10 cm | RMSE | In 50% / 90% region |")
print("|---|---|---|---|---|---|---|")
for name in "stop-and-duck", "blind-corner", "lost-duckiebot":
    count, errors, inside = Counter(), [], []
    for seed in SEEDS:
        run = beliefscope.run(name, seed=seed)
        columns = run.columns
        progress = run.period * np.maximum(0, columns["speed"] * np.cos(columns["phi"])).sum()
        count["success"] += (
            run.last.truncated and progress >= 5 and np.mean(columns["v_command"][1:] == 0) <= 0.25
        )
        count["found"] += run.last.values["position_error"] < 0.1
        count.update(event for _, event in run.events)
        errors += columns["position_error"].tolist()
        for step in run:
            belief = step.belief.belief
            density = belief.density(np.array([step.latent.truth.position]))[0]
            inside.append((density >= belief.summary.level50, density >= belief.summary.level90))
    stops = count["full_stop"] + count["stop_violation"]
    cells = (
        f"`{name}`",
        count["success"],
        f"{count['full_stop']} of {stops}" if stops else "no sign",
        count["collision_duck"] + count["other_collision"],
        count["found"],
        f"{100 * math.sqrt(np.mean(np.square(errors))):.1f} cm",
        "{:.0%} / {:.0%}".format(*np.mean(inside, axis=0)),
    )
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
