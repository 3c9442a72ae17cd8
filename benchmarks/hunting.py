"""Prints the table in docs/gridworld.md: how soon the hunter catches on `predator-prey`, by its input."""

import sys

import numpy as np

import beliefscope

first = int(sys.argv[1]) if len(sys.argv) > 1 else 7000
print("| The hunter is fed from | Mean steps | Median | Caught in time | Steps more than from the belief |")
print("|---|---|---|---|---|")
steps = {}
for fed in "belief", "observation", "truth":
    ends = [beliefscope.run("predator-prey", seed=first + k, policy_input=fed).last for k in range(200)]
    steps[fed] = np.array([end.step for end in ends])
    more = steps[fed] - steps["belief"]
    gap = f"{more.mean():+.1f} ± {1.96 * more.std(ddof=1) / np.sqrt(len(more)):.1f}" * (fed != "belief")
    caught = sum(end.terminated for end in ends)
    print(f"| {fed} | {steps[fed].mean():.1f} | {np.median(steps[fed]):.0f} | {caught} | {gap} |")
