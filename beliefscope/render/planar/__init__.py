"""The planar world's views. docs/worlds.md says what each name here is for."""

from beliefscope.render.charts import effective_size, position_error
from beliefscope.render.planar.readings import focus, items, observed, values_at
from beliefscope.render.planar.views import belief_view, observation_view, true_pose, truth_view
from beliefscope.render.supervisor import supervisor_view

__all__ = ["focus", "items", "observed", "true_pose", "values_at"]

VIEWS = {
    "truth": {"latent": truth_view},
    "observation": {"observation": observation_view},
    "belief": {"belief": belief_view},
    "supervisor": {"decision": supervisor_view},  # for imported records
}
SOLID_VIEWS = ()
TRUE_POSE_SWATCH = "ring"
CLOSE_UP = 5.0  # m

CHARTS = {"position": position_error, "effective_size": effective_size, "surprise": None}
COMPARED_CHARTS = "total_reward", "position_error", "radius90"
BLIND_CHARTS = "effective_size", "radius90"
EVENTS = {"waypoint": ("waypoint", "ink")}
STRETCHES: dict[str, tuple[str, str]] = {}
TITLES = {
    "x": "x (m)",
    "y": "y (m)",
    "heading": "Heading (rad)",
    "v_command": "Speed command (m/s)",
    "omega_command": "Turn command (rad/s)",
    "belief_x": "Believed x (m)",
    "belief_y": "Believed y (m)",
    "belief_heading": "Believed heading (rad)",
    "position_error": "Position error (m)",
    "radius90": "90% radius (m)",
}
