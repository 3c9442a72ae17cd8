"""The predator-prey grid of PPAGE. A cell is (x, y), with (0, 0) at the top left."""
