environment:
  map_name: town.yaml
  frame_skip: 6
  max_steps: 18
  accept_start_angle_deg: 10
actions: {wheel_slip: 0.05, v_fast: 0.4}
duck_controller: {p_cross: 0.5, walk_distance: 0.9}
sensors: {max_range: 0.8, miss: 0.1, range_noise: 0.04}
filter:
  particles: 40
  assume: {sensors: {miss: 0.2}}
agent: {policy: mcts, input: belief}
planner: {budget: 60, depth: 5}
supervisor: {threshold: 0.9, samples: 10, allow: [fast_straight, slow_straight]}
q_learning: {gamma: 0.9}
