"""Duckietown's views. docs/worlds.md says what each name here is for."""

from functools import partial

from beliefscope.render import decisions
from beliefscope.render.charts import effective_size, position_error
from beliefscope.render.duckietown import features, solid
from beliefscope.render.duckietown.actions import EVENTS, actions
from beliefscope.render.duckietown.belief import belief_view
from beliefscope.render.duckietown.ground import beneath_search, extent
from beliefscope.render.duckietown.observation import observation_view
from beliefscope.render.duckietown.readings import focus, items, observed, values_at
from beliefscope.render.duckietown.truth import true_pose, truth_view
from beliefscope.render.supervisor import supervisor_view

__all__ = ["EVENTS", "beneath_search", "extent", "focus", "items", "observed", "true_pose", "values_at"]

# For each view, the kinds of context that it can draw. A layout feeds it "both" if it can, or else the first.
VIEWS = {
    "truth": {"latent": truth_view},
    "observation": {"observation": observation_view},
    "belief": {"belief": belief_view},
    "features": {"latent": features.from_truth, "belief": features.from_belief, "both": features.compared},
    "estimates": {"belief": features.from_belief},
    "camera": {"latent": solid.camera_view},
    "chase": {"latent": solid.chase_view, "both": solid.chase_with_belief},
    "search": {"decision": partial(decisions.search_view, beneath_search, 0.9)},
    "values": {"decision": decisions.values_view},
    "supervisor": {"decision": supervisor_view},
    "policy": {"decision": decisions.policy_view},
}
SOLID_VIEWS = "camera", "chase"
TRUE_POSE_SWATCH = "outline"
CLOSE_UP = 1.0  # m across a pane that follows the robot

CHARTS = {"actions": actions, "effective_size": effective_size, "position": position_error}
COMPARED_CHARTS = "total_reward", "speed", "position_error"
BLIND_CHARTS = "effective_size", "radius90"
STRETCHES = {"ducks_crossing": ("duck crossing", "duck")}
TITLES = {
    "x": "x (m)",
    "z": "z (m)",
    "heading": "Heading (rad)",
    "speed": "Speed (m/s)",
    "v_command": "Speed command (m/s)",
    "omega_command": "Turn command (rad/s)",
    "d": "Lane offset (m)",
    "phi": "Lane heading (rad)",
    "d_stop": "To the stop line (m)",
    "belief_x": "Believed x (m)",
    "belief_z": "Believed z (m)",
    "belief_heading": "Believed heading (rad)",
    "position_error": "Position error (m)",
    "radius90": "90% radius (m)",
}
