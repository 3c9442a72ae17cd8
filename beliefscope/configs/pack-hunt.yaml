description: Three predators hunt four prey, each from a belief of its own.
base_config: predator-prey.yaml
env:
  size: 24
  termination: {capture_threshold: 4, max_steps: 400}
agents:
  predators: {count: 3}
  preys: {count: 4}
observations:
  params: {radius: 4}
