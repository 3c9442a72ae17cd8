description: Lap a village, stop at the sign and let the duck cross.
environment:
  map_name: village
  max_steps: 1500  # ticks: 250 decisions, 50 s
  frame_skip: 6
  user_tile_start: [0, 1]
  spawn_route_direction: clockwise  # DuckieMDP's name for the outer lane
  spawn_position_bounds_xz: [0.10, 0.25, 0.70, 0.90]
  accept_start_angle_deg: 10
  spawn_max_abs_d: 0.05
  spawn_attempts: 1000
actions:
  v_fast: 0.41
  v_slow: 0.17
  wheel_slip: 0.05
state:
  duck_max_distance: 0.9
  duck_corridor_width: 0.45
duck_controller:
  p_cross: 0.6
  walk_distance: 0.73
  trigger_min_ego_distance: 0.38
  trigger_max_ego_distance: 0.60
  repeat_rearm_distance: 1.2
reward:
  alpha_lateral: 2.0
  alpha_heading: 0.5
  duck_unsafe: -1.0
agent:
  policy: teacher
  input: belief
