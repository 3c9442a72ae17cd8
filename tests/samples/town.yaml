tile_size: 0.585
tiles:
  - [curve_left/W, straight/W, curve_left/N]
  - [straight/S, grass, straight/N]
  - [curve_left/S, straight/E, curve_left/E]
start_tile: [1, 2]
objects:
  - {kind: duckie, pos: [1.5, 0.1], rotate: 90, height: 0.08}
  - {kind: sign_stop, height: 0.18, attach: {tile: [2, 1], slot: 3}}
  - {kind: tree, height: 0.3, place: {tile: [1, 1]}}
  - {kind: duckiebot, static: false, height: 0.12, pose: {~SE2Transform: {p: [0.9, 1.58], theta_deg: 180}}}
