"""How the robot moves, and how a sighting fits a pose.

These have no branches and call no maths library, so that a loop over particles compiles to vector
instructions.
"""

import math

import numpy as np

from beliefscope.jit import entry, kernel
from beliefscope.sim.random import fold

Motion = tuple[float, float, float, float, float]  # ahead, left, turn; the noise in position and in heading


@kernel
def wrap(angle: float) -> float:
    return angle - math.tau * np.rint(angle * (1 / math.tau))


@kernel
def cos_sin(angle: float) -> tuple[float, float]:
    """To 1e-10, from the series for a quarter of the angle."""
    a = 0.25 * wrap(angle)
    q = a * a
    s = a * (1 + q * (-1 / 6 + q * (1 / 120 + q * (-1 / 5040 + q * (1 / 362880 - q * (1 / 39916800))))))
    c = 1 + q * (
        -1 / 2 + q * (1 / 24 + q * (-1 / 720 + q * (1 / 40320 + q * (-1 / 3628800 + q * (1 / 479001600)))))
    )
    c, s = c * c - s * s, 2 * c * s
    return c * c - s * s, 2 * c * s


@kernel
def direction(x: float, y: float) -> float:
    """atan2(y, x) to 1e-8, from the series within an eighth of a turn of an axis or a diagonal."""
    small, large = min(abs(x), abs(y)), max(abs(x), abs(y), 1e-300)
    diagonal = 1.0 if small > 0.41421356 * large else 0.0
    t = (small - diagonal * large) / (large + diagonal * small)
    q = t * t
    tail = -1 / 7 + q * (1 / 9 + q * (-1 / 11 + q * (1 / 13 + q * (-1 / 15 + q * (1 / 17)))))
    angle = diagonal * (math.pi / 4) + t * (1 + q * (-1 / 3 + q * (1 / 5 + q * tail)))
    angle = math.pi / 2 - angle if abs(y) > abs(x) else angle
    return math.copysign(math.pi - angle if x < 0 else angle, y)


@kernel
def jolt(key: int, number: int) -> float:
    """A draw with the first five moments of a standard normal to 1%: four uniforms added up, with the tails
    stretched."""
    bits = fold(key, number)
    total = (bits & 65535) + (bits >> 16 & 65535) + (bits >> 32 & 65535) + (bits >> 48 & 65535)
    z = (np.int32(total) - 131070) * (math.sqrt(3) / 65536)
    return z * (0.9545 + 0.0166 * z * z)


@kernel
def advance(
    x: float, y: float, heading: float, motion: Motion, key: int, number: int
) -> tuple[float, float, float]:
    """A pose after a motion in its own frame. `number` picks the noise."""
    ahead, left, turn, position_noise, heading_noise = motion
    c, s = cos_sin(heading)
    return (
        x + ahead * c - left * s + position_noise * jolt(key, 3 * number),
        y + ahead * s + left * c + position_noise * jolt(key, 3 * number + 1),
        wrap(heading + turn + heading_noise * jolt(key, 3 * number + 2)),
    )


@entry
def advance_one(x: float, y: float, heading: float, motion: Motion, key: int) -> tuple[float, float, float]:
    return advance(x, y, heading, motion, key, 0)


@kernel
def sight(x: float, y: float, heading: float, landmark_x: float, landmark_y: float) -> tuple[float, float]:
    """A landmark's range and bearing."""
    dx, dy = landmark_x - x, landmark_y - y
    return math.sqrt(dx * dx + dy * dy), wrap(direction(dx, dy) - heading)
