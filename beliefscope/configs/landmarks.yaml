description: A unicycle tours a field of landmarks, and drifts wherever it can see none.
world: planar
landmarks: [[2.5, -1], [6, 1.2], [9.5, -0.6], [9.4, 4], [7.8, 7.4], [5.6, 4.6], [-1.2, 1.4], [1.6, 2.2]]
route: [[8, 0], [8, 6], [0.5, 6.5], [0, 0]]
max_steps: 300  # 60 s
sensors:
  max_range: 3.5
