"""pollard-jev's robot, whose records can be imported and judged again."""

from collections.abc import Mapping
from typing import Any

from beliefscope.agents.supervision.records import Reading, Request, Required, Rules

RANGES = "front_range_m", "camera_clearance_m"
REQUIRED = {name: Required(unit="m", low=0) for name in RANGES}
REQUIRED |= {
    "battery_pct": Required(unit="%", low=0, high=100),
    "stuck": Required(unit="bool", low=0, high=1, whole=True),
}
BOUNDS: dict[str, dict[str, tuple[float, float]]] = {
    "continue": {"distance_cm": (1, 50)},
    "inspect": {"samples": (1, 5)},
    "recover": {"distance_cm": (1, 20)},
    "request_help": {"retries": (1, 1)},
}


def rules_of(config: Mapping[str, Any]) -> Rules:
    allowed = tuple(name for name in config["allowlist"] if name in BOUNDS)
    limits = {"threshold": config["acceptance_threshold"], "margin": config["minimum_margin"]}
    return Rules(allowed=allowed, required=REQUIRED, bounds=BOUNDS, **limits)


def request_of(
    window: Mapping[str, float], readings: list[Reading], choices: Any, config: Mapping[str, Any]
) -> Request:
    """An absent value counts as 0 here, since the rules refuse it before they come to these tests."""
    values = dict.fromkeys(REQUIRED, 0.0) | {each.feature: each.value or 0.0 for each in readings}
    ranges = [values[name] for name in RANGES]
    charged = values["battery_pct"] >= config["minimum_battery_pct"]
    able = {
        "continue": charged and not values["stuck"] and min(ranges) >= config["minimum_clearance_m"],
        "recover": charged and values["stuck"],
    }
    return Request(
        since=window["since"],
        until=window["until"],
        readings=tuple(readings),
        choices=choices,
        conflicting=max(ranges) - min(ranges) > config["conflict_tolerance_m"],
        infeasible=tuple(name for name, can in able.items() if not can),
    )
