description: Start unknown on a symmetric loop. Four guesses fit until the stop sign tells them apart.
base_config: stop-and-duck.yaml
environment:
  map_name: small_loop
  max_steps: 900  # ticks: 150 decisions, 30 s
  spawn_position_bounds_xz: [0.14, 0.21, 0.585, 0.62]
  spawn_attempts: 5000
sensors:
  max_range: 0.6
duck_controller:
  inject_stop_if_missing: true
  require_duck: false
filter:
  position_jitter: 0.003  # few particles survive the search, so they need more room to spread again
  prior: anywhere  # any place on the road, in the known direction of travel
