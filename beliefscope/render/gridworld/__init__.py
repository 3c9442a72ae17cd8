"""The gridworld's views. docs/worlds.md says what each name here is for."""

from functools import partial

from beliefscope.render import decisions
from beliefscope.render.gridworld.charts import EVENTS, distance, entropy, region
from beliefscope.render.gridworld.marks import beneath_search, extent
from beliefscope.render.gridworld.readings import focus, items, observed, values_at
from beliefscope.render.gridworld.views import belief_view, observation_view, true_pose, truth_view
from beliefscope.render.supervisor import supervisor_view

__all__ = ["EVENTS", "beneath_search", "extent", "focus", "items", "observed", "true_pose", "values_at"]

VIEWS = {
    "truth": {"latent": truth_view},
    "observation": {"observation": observation_view},
    "belief": {"belief": belief_view},
    "search": {"decision": partial(decisions.search_view, beneath_search, 8)},
    "values": {"decision": decisions.values_view},
    "supervisor": {"decision": supervisor_view},
}
SOLID_VIEWS = ()
TRUE_POSE_SWATCH = "outline"
CLOSE_UP = 11.0  # cells

CHARTS = {"nearest_opponent": distance, "region90": region, "entropy": entropy}
COMPARED_CHARTS = "total_reward", "nearest_opponent", "entropy"
BLIND_CHARTS = "region90", "entropy"
STRETCHES: dict[str, tuple[str, str]] = {}
TITLES = {
    "x": "x (cell)",
    "y": "y (cell)",
    "nearest_opponent": "Cells to the nearest opponent",
    "region90": "Cells in the 90% region",
    "position_error": "Position error (cells)",
}
