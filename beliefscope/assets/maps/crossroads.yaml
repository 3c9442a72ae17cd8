# Four blocks around a crossroads, with two stop signs, a duck and another Duckiebot.
tile_size: 0.585
tiles:
  - [curve_left/W, straight/W, 3way_left/W, straight/W, curve_left/N]
  - [straight/S, grass, straight/S, asphalt, straight/N]
  - [3way_left/S, straight/E, 4way, straight/E, 3way_left/N]
  - [straight/S, asphalt, straight/S, grass, straight/N]
  - [curve_left/S, straight/E, 3way_left/E, straight/E, curve_left/E]
objects:  # p is in metres from the bottom left corner, with y up
  west: {kind: sign_stop, height: 0.18, pose: {~SE2Transform: {p: [-0.06, 1.60], theta_deg: 90}}}
  east: {kind: sign_stop, height: 0.18, pose: {~SE2Transform: {p: [2.985, 1.32], theta_deg: -90}}}
  duck: {kind: duckie, height: 0.08, pose: {~SE2Transform: {p: [2.05, -0.075], theta_deg: 90}}}
  bot: {kind: duckiebot, static: false, height: 0.12, pose: {~SE2Transform: {p: [0.41, 0.9], theta_deg: 90}}}
  house: {kind: house, height: 0.22, pose: {~SE2Transform: {p: [0.88, 2.05]}}}
  hall: {kind: building, height: 0.35, pose: {~SE2Transform: {p: [2.05, 2.05]}}}
  tree: {kind: tree, height: 0.28, pose: {~SE2Transform: {p: [2.05, 1.02]}}}
