"""The chart of commands and events."""

import numpy as np

from beliefscope.episodes.recording import Run
from beliefscope.render.charts import Chart, event_marks, held
from beliefscope.render.pane import Key
from beliefscope.render.scene import Lines, Mark
from beliefscope.render.style import Style, faded, mix

# The label and the theme's colour for each event that is marked.
EVENTS = {
    "collision_duck": ("collision", "stop"),
    "other_collision": ("collision", "stop"),
    "offroad": ("off road", "stop"),
    "stop_violation": ("ran stop", "truth"),
    "full_stop": ("full stop", "ink"),
    "kidnapped": ("kidnapped", "truth"),
    "goal": ("goal", "observation"),
}


def actions(run: Run, style: Style) -> Chart:
    """Three bands: the turn command about its zero, the speed command above it, and events on top."""
    theme, limits, columns = style.theme, run.scenario.settings.actions, run.columns
    time, color = columns["time"], mix(theme.thing, theme.soft_ink, 0.45)
    pins, keys = event_marks(run, EVENTS, theme, 3.4)
    crossing = run.column("ducks_crossing") > 0
    if crossing.any():
        keys.append(Key("area", theme.duck, "duck crossing"))
    starts = time[:-1][crossing[1:] & ~crossing[:-1]]  # in a long run a whole crossing is under a pixel wide
    marks: list[Mark] = [
        Lines(np.reshape([[(t, 0), (t, 3.4)] for t in starts], (-1, 2, 2)), faded(theme.duck, 0.5)),
        held(time, 3.4 * crossing, 0, faded(theme.duck, 0.35), "crossing"),
        held(time, 1.7 + 1.3 * columns["v_command"] / limits.v_fast, 1.7, color, "speed"),
        held(time, 0.7 + 0.7 * run.column("omega_command") / limits.w0, 0.7, color, "turn"),
    ]
    keys.append(Key("", color, f"up to {limits.v_fast:g} m/s, {limits.w0:g} rad/s"))
    ticks = [(0.15, "right"), (1.28, "left"), (2.42, "speed")]
    return Chart(
        "Actions", keys, (0, 3.4), ticks, [*marks, *pins], ("v_command", "omega_command"), rules=(0.7, 1.7)
    )
