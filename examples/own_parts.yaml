base_config: predator-prey
env: {obstacle_percentage: 0}
observations: {type: compass}
rewards:
  base: {enabled: false}
  shaping: [{name: captures, weight: 10}]
actions: {type: king}
