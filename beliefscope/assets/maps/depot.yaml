# A loop with a truck parked beside the south side. A duck waits just beyond it, out of the driver's sight.
tile_size: 0.585
tiles:
  - [curve_left/W, straight/W, straight/W, curve_left/N]
  - [straight/S, asphalt, asphalt, straight/N]
  - [curve_left/S, straight/E, straight/E, curve_left/E]
objects:  # p is in metres from the bottom left corner, with y up
  truck: {kind: truck, height: 0.24, pose: {~SE2Transform: {p: [1.20, -0.075]}}}
  duck: {kind: duckie, height: 0.08, pose: {~SE2Transform: {p: [1.48, -0.13], theta_deg: 90}}}
  depot: {kind: building, height: 0.42, pose: {~SE2Transform: {p: [1.00, 0.88]}}}
  sign: {kind: sign_parking, height: 0.18, pose: {~SE2Transform: {p: [1.10, 1.815]}}}
