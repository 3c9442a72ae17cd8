"""The names of actions, events, reward terms and features, in the order that kernels number them."""

from typing import Literal, get_args

ACTIONS = ("fast_left", "fast_straight", "fast_right", "slow_left", "slow_straight", "slow_right", "brake")
BRAKE = 6
# The motors' steady speed per unit of v, and turn rate per wheel difference.
SPEED_GAIN, TURN_GAIN = 0.6, 3.75

# The variables of a table's index, and the bins of each.
INDEX = {
    "offset": ("far left", "left", "centred", "right", "far right"),
    "heading": ("far left", "left", "aligned", "right", "far right"),  # plus the offset
    "speed": ("stopped", "slow", "fast"),
    "road": ("straight", "bends left", "bends right"),
    "stop": ("none", "far", "near", "close"),
    "served": ("no", "yes"),
    "duck": ("none", "beside, far", "beside, near", "crossing, far", "crossing, near"),
}
TABLE_SHAPE = (*map(len, INDEX.values()), len(ACTIONS))

EVENTS = (
    "collision_duck",
    "other_collision",
    "offroad",
    "timeout",
    "stop_violation",
    "full_stop",
    "passed_stop",
    "goal",
)
HIT_DUCK, HIT_OTHER, OFFROAD, TIMEOUT, STOP_VIOLATION, FULL_STOP, PASSED_STOP, GOAL = (
    1 << n for n in range(8)
)
REASONS = {
    HIT_DUCK: "duck_collision",
    HIT_OTHER: "other_collision",
    OFFROAD: "offroad",
    TIMEOUT: "timeout",
    GOAL: "goal",
}
IN_PROGRESS = "in_progress"
TERMINAL = HIT_DUCK | HIT_OTHER | OFFROAD | GOAL

REWARD_TERMS = (
    "progress",
    "lateral",
    "heading",
    "time",
    "pedestrian",
    "stagnation",
    "stop_approach",
    "steering",
    "events",
    "total",
)

# Name, unit before scaling, and how a real robot could know it.
FEATURES = (
    ("d", "m", "sensor"),
    ("phi", "rad", "sensor"),
    ("v", "m/s", "sensor"),
    ("kappa", "rad/m", "map"),
    ("stop_present", "", "map"),
    ("d_stop", "m", "map"),
    ("sigma_stop", "", "memory"),
    ("duck_present", "", "sensor"),
    ("duck_longitudinal", "m", "sensor"),
    ("duck_lateral", "m", "sensor"),
    ("duck_v_longitudinal_relative", "m/s", "tracked"),
    ("duck_v_lateral_relative", "m/s", "tracked"),
    ("duck_active", "", "simulator"),
    ("duck_crossing_available", "", "simulator"),
    ("stop_hold_progress", "", "memory"),
)
# Features that mean nothing while another, given by its number, is 0.
FEATURE_NEEDS = {5: 4, **dict.fromkeys(range(8, 14), 7)}

Kind = Literal["duck", "stop_sign", "sign"]
DETECTABLE: tuple[Kind, ...] = get_args(Kind)
DUCK, STOP_SIGN, OTHER_SIGN = range(3)
