# A loop around a green, with a stop sign on the south side and a duck waiting on the north.
tile_size: 0.585
tiles:
  - [curve_left/W, straight/W, straight/W, curve_left/N]
  - [straight/S, grass, grass, straight/N]
  - [curve_left/S, straight/E, straight/E, curve_left/E]
objects:  # p is in metres from the bottom left corner, with y up
  stop: {kind: sign_stop, height: 0.18, pose: {~SE2Transform: {p: [1.50, -0.06], theta_deg: 180}}}
  duck: {kind: duckie, height: 0.08, pose: {~SE2Transform: {p: [0.85, 1.83], theta_deg: -90}}}
  house: {kind: house, height: 0.22, pose: {~SE2Transform: {p: [1.42, 0.88], theta_deg: 90}}}
  tree: {kind: tree, height: 0.28, pose: {~SE2Transform: {p: [0.76, 0.78]}}}
