"""What every world's records share."""

from collections.abc import Sized
from typing import Any

import numpy as np

Record = Any  # one element of a structured array


def copy_records(array: np.ndarray) -> np.ndarray:
    """As plain bytes, since NumPy copies records field by field."""
    return array.view(f"V{array.itemsize}").copy().view(array.dtype)


def ticks_within(fraction: float, between: Sized) -> int:
    """How many ticks have run within that fraction of a step. `between` holds all its ticks but the last."""
    return int(fraction * (len(between) + 1) + 1e-6)
