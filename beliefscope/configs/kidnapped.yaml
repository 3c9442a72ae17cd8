description: The robot is picked up mid-lap and put down elsewhere. The filter has to notice, and search.
seed: 5  # one on which the search takes a few seconds
base_config: stop-and-duck.yaml
environment:
  max_steps: 1800  # ticks: 300 decisions, 60 s
actions:
  v_fast: 0.34  # slower, so that a robot that steers by a wrong belief has time to find out
kidnap:
  decision: 75
