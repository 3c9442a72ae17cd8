"""Times the `particles` package on the landmark task, and prints seconds per update."""

import json
import sys
import time

import numpy as np
import particles

LANDMARKS, STEPS, DT = np.array([[2, 1], [-1, 3], [4, -2]]), 200, 0.2
NOISE = 0.04 * np.sqrt(DT)
rng = np.random.default_rng(0)


def moved(poses):
    heading = poses[:, 2] + 0.15 * DT
    change = np.column_stack(
        [0.8 * DT * np.cos(heading), 0.8 * DT * np.sin(heading), np.full(len(poses), 0.3 * DT)]
    )
    return poses + change + NOISE * rng.standard_normal(poses.shape)


def sight(poses, landmark):
    dx, dy = landmark[0] - poses[:, 0], landmark[1] - poses[:, 1]
    return np.sqrt(dx * dx + dy * dy), np.arctan2(dy, dx) - poses[:, 2]


class Task(particles.FeynmanKac):
    def M0(self, count):
        return rng.normal(0, (0.2, 0.2, 0.1), (count, 3))

    def M(self, t, before):
        return moved(before)

    def logG(self, t, before, poses):
        total = 0
        for landmark, (distance, bearing) in zip(LANDMARKS, seen[t], strict=True):
            ranges, bearings = sight(poses, landmark)
            turn = bearing - bearings
            turn -= 2 * np.pi * np.rint(turn / (2 * np.pi))
            total = total - 0.5 * (((distance - ranges) / 0.1) ** 2 + (turn / 0.05) ** 2)
        return total


truth, seen = np.zeros((1, 3)), []
for _ in range(STEPS + 5):
    seen.append([rng.normal(np.ravel(sight(truth, landmark)), (0.1, 0.05)) for landmark in LANDMARKS])
    truth = moved(truth)
smc = particles.SMC(Task(len(seen)), N=int(sys.argv[1]), resampling="systematic", ESSrmin=1, collect="off")
for _ in range(5):  # it compiles its resampler
    next(smc)
start = time.perf_counter()
smc.run()
print(json.dumps((time.perf_counter() - start) / STEPS))
