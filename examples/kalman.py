"""A FilterPy Kalman filter follows a drifting target. Afterwards: beliefscope kalman.mcap"""

import numpy as np
from filterpy.common import kinematic_kf

import beliefscope

rng, dt = np.random.default_rng(0), 0.1
kf = kinematic_kf(dim=2, order=1, dt=dt, dim_z=2, order_by_dim=False)  # the state is x, y, vx, vy
kf.H, kf.Q, kf.R = np.eye(2, 4), np.diag([0, 0, 0.01, 0.01]), 0.25 * np.eye(2)
state = rng.multivariate_normal(np.zeros(4), kf.P)

with beliefscope.Recorder("kalman.mcap", force=True) as recorder:
    for step in range(200):
        state = kf.F @ state + rng.multivariate_normal(np.zeros(4), kf.Q)
        kf.predict()
        kf.update(rng.multivariate_normal(state[:2], kf.R))
        speed = {"speed": np.hypot(*kf.x[2:])}
        recorder.log(step * dt, pose=state[:2], mean=kf.x[:2], covariance=kf.P[:2, :2], scalars=speed)

print(beliefscope.calibrate(recorder.run).coverage)
