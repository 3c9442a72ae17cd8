"""What the supervisor buys and costs at each threshold. It prints a table, and draws it.

python benchmarks/supervisor.py PICTURE
"""

import sys

import matplotlib.pyplot as plt

import beliefscope

DROPOUTS = {"sensors.lane_dropout": 0.2, "sensors.miss": 0.3}
EPISODES, FIRST, THRESHOLDS = 200, 75_000, (0.5, 0.9, 0.99, 1)


def measure(supervisor):
    overrides = DROPOUTS | {"supervisor": supervisor}
    (result,) = beliefscope.evaluate(
        "blind-corner", "hasty", episodes=EPISODES, seed=FIRST, overrides=overrides
    ).results
    collisions = sum("collision" in each.reason for each in result.episodes)
    progress = result.measure("progress_m")
    speed = progress / result.measure("episode_length") / 0.2
    vetoed = result.measure("vetoed") if supervisor else 0
    name = supervisor["threshold"] if supervisor else "no supervisor"
    print(f"| {name} | {collisions} | {progress:.2f} m | {speed:.3f} m/s | {vetoed:.1%} |", flush=True)
    return collisions, progress, speed


print("| Threshold | Collisions | Progress | Mean speed | Vetoed |\n|---|---|---|---|---|")
alone = measure(None)
found = {
    threshold: measure({"threshold": threshold}) for threshold in sorted(THRESHOLDS, key=lambda t: t != 0.99)
}
figure, axes = plt.subplots(figsize=(7.5, 3.6), dpi=150, layout="constrained")
for k, (label, color) in enumerate(
    (("collisions", "#d1434b"), ("progress", "#3a6fd8"), ("mean speed", "#77808c"))
):
    shares = [100 * found[threshold][k] / alone[k] for threshold in THRESHOLDS]
    axes.plot([f"{threshold:g}" for threshold in THRESHOLDS], shares, "o-", color=color, label=label)
axes.set(xlabel="Threshold (not to scale)", ylabel="% of the unsupervised policy's", ylim=(0, None))
axes.spines[["top", "right"]].set_visible(False)
axes.grid(axis="y", color="#e6e8eb")
figure.legend(frameon=False, ncols=3, loc="outside upper center")
figure.savefig(sys.argv[1])
