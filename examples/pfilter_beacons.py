"""pfilter's particle filter finds a walker from its ranges to two beacons. Afterwards: beliefscope
beacons.mcap"""

import numpy as np
from pfilter import ParticleFilter

import beliefscope

rng, beacons, walker = np.random.default_rng(1), np.array([[-2.0, 0], [2, 0]]), np.array([-3.0, 2])
pf = ParticleFilter(
    prior_fn=lambda n: rng.uniform(-5, 5, (n, 2)),
    noise_fn=lambda x: x + rng.normal(0, 0.1, x.shape),
    observe_fn=lambda x: np.linalg.norm(x[:, None] - beacons, axis=2),
    weight_fn=lambda expected, seen: np.exp(-0.5 * np.sum(((expected - seen) / 0.3) ** 2, axis=1)),
    n_particles=3000,
)

with beliefscope.Recorder("beacons.mcap", landmarks=beacons, force=True) as recorder:
    for step in range(100):
        walker += rng.normal(0, 0.1, 2)
        pf.update(np.linalg.norm(walker - beacons, axis=1) + rng.normal(0, 0.3, 2))
        recorder.log(step * 0.2, pose=walker, particles=pf.original_particles, weights=pf.original_weights)

print(*(finding.sentence for finding in recorder.run.findings))  # two ranges cannot tell up from down
