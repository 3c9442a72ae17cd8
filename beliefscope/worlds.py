"""Finds a world's code by name, so that generic code never branches on one."""

from importlib import import_module
from typing import Any

WORLDS = ("duckietown", "gridworld", "planar")


def part(layer: str, world: str, module: str = "") -> Any:
    """The module `beliefscope.<layer>.<world>[.<module>]`, imported on first use."""
    return import_module(".".join(filter(None, ("beliefscope", layer, world, module))))
