"""What a release wrote, every later one must open whole. So add files to stored/, and never rewrite one."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import SAMPLES
from mcap.reader import make_reader

import beliefscope
from beliefscope.app.viewer.preferences import Preferences
from beliefscope.fuzzing.records import Survey
from beliefscope.render.frames import frame
from beliefscope.render.layout import Layout, view_names
from beliefscope.render.style import style_for

STORED = Path(__file__).parent / "stored"
KINDS = "driving", "table", "grid", "planar", "logged", "imported", "duckietown-jl", "pollard", "mrclam"


def holds(now, then):
    """Whether all that was stored is there. A later release may add to it."""
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def as_json(data):
    return data and data.model_dump(mode="json")


@pytest.mark.parametrize("kind", KINDS)
def test_a_recording_gives_all_that_the_plain_mcap_library_finds_in_it(kind):
    run = beliefscope.load(STORED / f"{kind}.mcap")
    with run.path.open("rb") as stream:
        reader = make_reader(stream)
        about = next(reader.iter_metadata()).metadata
        messages = [(channel.topic, message) for _, channel, message in reader.iter_messages()]
    assert holds(as_json(run.header.scenario.settings), json.loads(about["settings"]))
    assert holds(as_json(run.header.scenario.map), json.loads(about["map"]))
    assert run.complete and len(run) == sum(topic == "/step" for topic, _ in messages) > 2
    for topic, message in messages:
        step = run[message.sequence]
        belief = step.belief.belief
        parts = {"/step": step.row, "/truth": step.latent.truth, "/observation": step.observation.observation}
        parts |= {"/belief": belief and belief.summary, "/estimates": belief and belief.estimates}
        parts |= {"/reasons": step.reasons, "/ruling": run.ruling(message.sequence - 1)}
        if topic in parts:
            assert holds(as_json(parts[topic]), json.loads(message.data))
        elif topic == "/cost":
            assert run.columns["model_calls"][message.sequence] == json.loads(message.data)["calls"]
        elif topic != "/digest":
            assert getattr(belief, topic[1:]).tobytes() == message.data


@pytest.mark.parametrize("kind", KINDS)
def test_every_step_of_a_recording_draws_in_every_view(kind):
    run, style = beliefscope.load(STORED / f"{kind}.mcap"), style_for((640, 360), "dark")
    for view in view_names(run.scenario.world):
        assert all(frame(run, time, style, Layout((view,))).layers for time in run.times.tolist())


@pytest.mark.parametrize("kind", ["driving", "table", "grid", "planar"])
def test_a_simulated_recording_can_still_be_branched(kind):
    run = beliefscope.load(STORED / f"{kind}.mcap")
    again = beliefscope.branch(run, 1, run.actions[2:])
    assert again.columns["x"] == pytest.approx(run.columns["x"])


def test_a_fuzzing_folder_opens():
    survey = Survey(STORED / "bugs")
    assert holds(as_json(survey.pool), json.loads((STORED / "bugs" / "pool.json").read_bytes()))
    assert holds(as_json(survey.found), json.loads((STORED / "bugs" / "bugs.json").read_bytes()))
    assert beliefscope.differences(*map(beliefscope.load, survey.paths(survey.example(1))))


def test_trained_tables_still_know_their_states():
    run = beliefscope.run(
        SAMPLES / "grid.yaml", policy=STORED / "tables.npz", overrides={"observations.type": "local_only"}
    )
    assert any(option.value for step in run[1:] for option in step.reasons.options)


def test_a_trained_network_gives_the_values_of_its_layers():
    run, layers = (
        beliefscope.run(SAMPLES / "grid.yaml", policy=STORED / "network.npz"),
        np.load(STORED / "network.npz"),
    )
    seen = beliefscope.envs.parallel_env(SAMPLES / "grid.yaml").reset(seed=2)[0]["predator_1"]
    values = layers["weight1"] @ np.maximum(0, layers["weight0"] @ seen + layers["bias0"]) + layers["bias1"]
    assert [option.value for option in run[1].reasons.options] == pytest.approx(values, abs=1e-5)


def test_preferences_open(monkeypatch):
    monkeypatch.setattr(Preferences, "path", lambda: STORED / "preferences.json")
    assert holds(as_json(Preferences.load()), json.loads((STORED / "preferences.json").read_bytes()))
