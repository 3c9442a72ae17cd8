"""Duckietown's views."""

from beliefscope.render.charts import effective_size, position_error
from beliefscope.render.duckietown import features
from beliefscope.render.duckietown.actions import actions
from beliefscope.render.duckietown.belief import belief_view
from beliefscope.render.duckietown.observation import observation_view
from beliefscope.render.duckietown.truth import true_pose, truth_view

__all__ = ["CHARTS", "VIEWS", "true_pose"]

CHARTS = actions, effective_size, position_error

# For each view, the kinds of context that it can draw. A layout feeds it the first.
VIEWS = {
    "truth": {"latent": truth_view},
    "observation": {"observation": observation_view},
    "belief": {"belief": belief_view},
    "features": {"latent": features.from_truth, "belief": features.from_belief},
    "estimates": {"belief": features.from_belief},
}
