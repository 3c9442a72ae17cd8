seed: 2
env:
  size: 6
  obstacle_percentage: 15
  termination: {capture_threshold: 1, max_steps: 6}
agents:
  predators: {count: 2, speed: 2, stamina: 10}
  preys: {count: 1, speed: 1, stamina: 10}
observations: {type: local_radius, params: {radius: 2}}
rewards:
  base: {enabled: true}
  shaping: [{name: predator_distance, weight: 0.5}]
actions: {type: discrete_5}
agent: {name: predator_1}
