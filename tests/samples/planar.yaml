world: planar
landmarks: [[2, 1], [3, -1]]
route: [[4, 0]]
max_steps: 3
seconds_per_step: 0.2
robot: {start: [0, 0, 0], speed: 0.8, position_noise: 0.04}
sensors: {max_range: 4, range_noise: 0.1, tails: 4}
filter: {particles: 40, prior: start}
