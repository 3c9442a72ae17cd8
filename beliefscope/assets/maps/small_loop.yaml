# The smallest ring. It looks the same after every quarter turn.
tile_size: 0.585
tiles:
  - [curve_left/W, straight/W, curve_left/N]
  - [straight/S, asphalt, straight/N]
  - [curve_left/S, straight/E, curve_left/E]
