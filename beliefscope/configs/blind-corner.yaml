description: A duck waits behind a parked truck, and may step out at the last moment.
base_config: stop-and-duck.yaml
environment:
  map_name: depot
state:
  duck_corridor_width: 0.55  # wide enough to take in the duck on its way back
duck_controller:
  p_cross: 0.15
  walk_distance: 0.79
  trigger_min_ego_distance: 0.21
  trigger_max_ego_distance: 0.40
