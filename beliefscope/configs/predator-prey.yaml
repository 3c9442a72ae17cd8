description: One predator with a short view hunts a prey that flees.
env:
  size: 10
  obstacle_percentage: 15
  termination: {capture_threshold: 1, max_steps: 200}
agents:
  predators: {count: 1, speed: 1, stamina: 1000}
  preys: {count: 1, speed: 1, stamina: 1000}
observations:
  type: local_radius
  params: {radius: 2}
rewards:
  base: {enabled: true}
actions:
  type: discrete_5
