"""Finds a world's code by name, so that generic code never branches on one."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

WORLDS = ("duckietown", "gridworld", "planar")


def part(layer: str, world: str, module: str = "") -> Any:
    """The module `beliefscope.<layer>.<world>[.<module>]`, imported on first use."""
    return import_module(".".join(filter(None, ("beliefscope", layer, world, module))))


def has_part(layer: str, world: str) -> bool:
    return find_spec(f"beliefscope.{layer}.{world}") is not None
