"""Counter-based randomness: a draw depends on its key alone, never on order or thread count."""

import math
from enum import IntEnum

import numpy as np

from beliefscope.jit import entry, kernel


class Stream(IntEnum):
    """Who draws. Each has its own stream, so switching one on changes nothing in another."""

    WORLD = 0
    SENSORS = 1
    FILTER = 2
    POLICY = 3
    SUPERVISOR = 4


@entry
def fold(key: int, number: int) -> int:
    """Hash a key and an integer into a new key (SplitMix64). Keys are signed 64-bit integers."""
    z = np.uint64(key) + (np.uint64(number) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(z ^ (z >> np.uint64(31)))  # type: ignore[return-value]


@kernel
def uniform(key: int, number: int) -> float:
    """That key's numbered draw from [0, 1)."""
    return (fold(key, number) & (2**53 - 1)) * 2.0**-53


@kernel
def normals(key: int, number: int) -> tuple[float, float]:
    """That key's numbered pair of independent standard normal draws (Marsaglia's polar method)."""
    key = fold(key, number)
    while True:
        key = fold(key, 0)
        a, b = (key >> 32) * 2.0**-31, (key << 32 >> 32) * 2.0**-31
        square = a * a + b * b
        if 0.0 < square < 1.0:
            scale = math.sqrt(-2.0 * math.log(square) / square)
            return a * scale, b * scale


def stream_key(seed: int, stream: Stream) -> int:
    return int(fold(fold(0, seed), int(stream)))


def generator(seed: int, stream: Stream, number: int = 0) -> np.random.Generator:
    """For draws made in Python."""
    return np.random.default_rng((seed, int(stream), number))
