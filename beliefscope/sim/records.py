"""Structured arrays, as every world's kernels use them."""

from typing import Any

import numpy as np

Record = Any  # one element of a structured array


def copy_records(array: np.ndarray) -> np.ndarray:
    """As plain bytes, since NumPy copies records field by field."""
    return array.view(f"V{array.itemsize}").copy().view(array.dtype)
