"""The gridworld's views."""

from beliefscope.render.gridworld.charts import distance, entropy, region
from beliefscope.render.gridworld.views import belief_view, observation_view, true_pose, truth_view

__all__ = ["CHARTS", "VIEWS", "true_pose"]

CHARTS = distance, region, entropy
VIEWS = {
    "truth": {"latent": truth_view},
    "observation": {"observation": observation_view},
    "belief": {"belief": belief_view},
}
