"""What the side panels list."""

import math
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple, get_args

from beliefscope.app.viewer import Viewer
from beliefscope.app.viewer.track import Track
from beliefscope.episodes.comparison import LETTERS
from beliefscope.episodes.logs.entry import RESERVED
from beliefscope.errors import InputError
from beliefscope.render.pane import signed
from beliefscope.render.readings import Facts
from beliefscope.sim.scenario import MAX_PARTICLES, MAX_SEED, PolicyInput, bundled_scenarios
from beliefscope.worlds import part


class Setting(NamedTuple):
    label: str
    value: Any
    options: tuple[str, ...] = ()  # none for a number
    limits: tuple[float, float, float] = (0, 0, 1)  # least, most, step
    zero: str = ""  # a name for its least value


def policies(track: Track) -> dict[str, str]:
    """Those that can be offered, by label: the built-in ones, and any that the command line named."""
    named: Any = track.options.get("policy")
    offered = [*part("app.viewer", track.run.scenario.world).POLICIES, *[named] * isinstance(named, str)]
    return {Path(policy).name: policy for policy in offered}


def settings(track: Track | None) -> dict[str, Setting]:
    """By the option or the setting that each changes."""
    name = track.run.scenario.name if track else "choose…"
    rows = {"scenario": Setting("Scenario", name, tuple(dict.fromkeys([*bundled_scenarios(), name])))}
    if not (track and track.run.header.simulated):
        return rows
    header, own = track.run.header, track.run.scenario.settings
    world, exact = part("app.viewer", header.scenario.world), type(own.filter)().particles is None
    rows["seed"] = Setting("Seed", header.seed, limits=(0, MAX_SEED, 1))
    if own.subject:
        rows["agent"] = Setting("Agent", own.subject, world.subjects(own))
    rows["policy"] = Setting("Policy", header.policy, tuple(dict.fromkeys([*policies(track), header.policy])))
    rows["policy_input"] = Setting("Fed from", header.policy_input, get_args(PolicyInput))
    limits = (0 if exact else 1, MAX_PARTICLES, 1000)
    rows["particles"] = Setting("Particles", own.filter.particles or 0, (), limits, "exact filter" * exact)
    for key, (label, step) in world.knobs(own).items():
        rows[key] = Setting(
            label, reduce(dict.__getitem__, key.split("."), own.model_dump()), (), (0, 1000, step)
        )
    return rows


def change(viewer: Viewer, key: str, value: Any) -> None:
    if (
        viewer.tracks.current
        and value == settings(viewer.tracks.current)[key].value
        and not viewer.tracks.coming
    ):
        return
    if key == "scenario":
        viewer.tracks.open(
            [value], replacing=viewer.tracks.all[viewer.tracks.index : viewer.tracks.index + 1]
        )
    elif key == "policy" and viewer.tracks.current:
        fed = {"policy_input": "belief"} if value == "pomcpow" else {}  # the only input that it takes
        # The only other name on offer is the recording's own, which must not be taken as code to run.
        viewer.tracks.rerun(policy=policies(viewer.tracks.current).get(value), **fed)
    elif key == "particles":
        viewer.tracks.rerun(particles=None, overrides={"filter.particles": int(value) or None})
    elif "." in key:
        viewer.tracks.rerun(overrides={key: value})
    else:
        viewer.tracks.rerun(**{key: int(value) if key == "seed" else value})


def findings(viewer: Viewer) -> str:
    """Those of the current run that hold at the cursor."""
    track = None if viewer.blind else viewer.tracks.current
    now = track.run.step_at(viewer.playhead.time) if track else 0
    found = [each for each in (track.run.findings if track else ()) if each.start <= now <= each.end]
    return "\n\n".join(f"{each.sentence} {each.evidence}" for each in found)


def _measures(values: dict[str, float | None]) -> Facts:
    inside = "50%" if values.get("inside50") == 1 else "90%" if values.get("inside90") == 1 else "neither"
    facts = {"truth is in": f"{inside} region"} if values.get("inside90") in (0, 1) else {}
    named = {"log_score": "log score (bits)", "surprise": "surprise (bits)", "nees": "NEES"}
    return facts | {
        label: f"{value:,.1f}".replace("-", "−")
        for name, label in named.items()
        if (value := values.get(name)) is not None
    }


def step(viewer: Viewer) -> dict[str, Facts]:
    """Sections about what was picked, and about the current run's step at the cursor."""
    if not viewer.tracks.current:
        return {}
    run, pick = viewer.tracks.current.run, viewer.pointer.pick
    try:
        now = run[run.step_at(viewer.playhead.time)]
    except InputError:  # the frame says that it is damaged
        return {}
    row, several = now.row, len(viewer.runs) > 1
    sections = {}
    if pick:
        whose = next(letter for letter, each in zip(LETTERS, viewer.runs, strict=False) if each is pick.run)
        sections[f"{whose}: " * several + pick.item.name] = pick.item.facts
    decides = run.decides
    done = (
        {"action taken": row.action_name.replace("_", " ") or "none yet"}
        if decides
        else {"time": f"{row.time:.3f} s"}
    )
    if row.events and not viewer.blind:
        done["events"] = ", ".join(row.events).replace("_", " ")
    sections[
        f"{LETTERS[viewer.tracks.index]}: " * several + f"{'Decision' if decides else 'Step'} {row.step}"
    ] = done
    if "model_calls" in run.known and math.isfinite(calls := run.columns["model_calls"][row.step]):
        done["thinking"] = f"{calls:,.0f} calls, {1000 * run.columns['decision_time'][row.step]:.1f} ms"
    if not viewer.blind:
        sections["Belief"] = _measures(row.values)
    if now.observation.observation:
        sections["Observation"] = part("render", run.scenario.world).observed(now.observation)
    if not decides:
        sections["Logged"] = {
            name: f"{value:.5g}"
            for name, value in row.values.items()
            if name not in RESERVED and value is not None
        }
    elif not viewer.blind:  # rewards are read from the truth
        terms = {"total": row.reward, **row.reward_terms}
        sections["Reward"] = {
            name.replace("_", " "): signed(value, 3) if value else "0" for name, value in terms.items()
        }
    return {title: facts for title, facts in sections.items() if facts}
