import contextlib

import pytest
import yaml
from helpers import RING, STREET, write_scenario
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from beliefscope import InputError
from beliefscope.sim.duckietown.scenario import MODEL_SECTIONS, Settings
from beliefscope.sim.duckietown.world import World
from beliefscope.sim.scenario import load_scenario

PLAIN = "duck_controller:\n  inject_if_missing: true\n  p_cross: 0.001\n"


def load_text(folder, text, encoding="utf-8"):
    (folder / "é a.yaml").write_bytes(text.encode(encoding))
    return load_scenario(folder / "é a.yaml")


@pytest.mark.parametrize("name", ["stop-and-duck", "lost-duckiebot", "blind-corner"])
def test_bundled_driving_scenarios_are_noisy_and_fed_from_belief(name):
    found = load_scenario(name).settings
    assert found.actions.wheel_slip >= 0.05 and found.sensors.range_noise >= 0.04
    assert found.sensors.lane_offset_noise >= 0.02 and found.sensors.lane_heading_noise >= 0.06
    assert (found.agent.input, found.filter.particles) == ("belief", 5000)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (PLAIN.replace("\n", "\r\n"), "utf-8-sig"),
        (PLAIN, "utf-16"),
        (PLAIN.replace("0.001", "1e-3"), "utf-8"),
        (f"---\n# Übung\n\n{PLAIN}\nreward:\nwandb: {{entity: someone}}\n", "utf-8"),
    ],
)
def test_files_as_people_save_them_mean_the_same(tmp_path, text, encoding):
    assert load_text(tmp_path, text, encoding).fingerprint == load_text(tmp_path, PLAIN).fingerprint


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("reward: {alpha_progres: 1}", "reward: unknown key 'alpha_progres'. Did you mean 'alpha_progress'"),
        ("miss: 0.3", "Did you mean 'sensors.miss'"),
        ("Sensors: {}", "Did you mean 'sensors'"),
        ("actions: {v_fast: '0,4'}", "actions.v_fast: should be a valid number.*'0,4'"),
        ("actions: {v_fast: .nan}", "actions.v_fast: should be a finite number"),
        ("filter: {particles: 1000000000}", "filter.particles: should be less than or equal to 5000000"),
        ("reward: {}\nreward: {}", "line 2.*'reward' is given twice"),
        ("reward: [1, 2", "not valid YAML"),
        ("reward: 3", "reward: should hold 'key: value' lines"),
        ("", "expected lines"),
        ("environment: {map_name: small_lop}", "Did you mean 'small_loop'"),
        ("environment: {domain_rand: true}", "domain_rand: domain randomisation"),
        ("seed: 1", "has no duckie.*inject_if_missing"),
        ("base_config: é a.yaml", "inherits from itself"),
        ("base_config: gone.yaml", "no file 'gone.yaml'"),
        ("filter: {assume: {sensors: {mis: 0}}}", "filter.assume: sensors: unknown key 'mis'"),
        ("seed: !!python/object/apply:os.getpid []", "not valid YAML"),
    ],
)
def test_a_bad_scenario_names_the_file_and_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"é a\.yaml.*{message}"):
        load_text(tmp_path, text)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tiles": [["straight/E"], ["grass", "grass"]]}, "row 2 has 2 tiles"),
        ({"tiles": [["straight/X"]]}, "'straight/X' should end in"),
        ({"tile_size": 0}, "tile_size"),
        ({"objects": [{"kind": "ducky", "pos": [1, 1]}]}, "Did you mean 'duckie'"),
        ({"objects": {"a": {"kind": "cone"}}}, "cone has no placement"),
        ({"objects": [{"kind": "cone", "pos": [1, 1], "hieght": 1}]}, "Did you mean 'height'"),
    ],
)
def test_a_bad_map_names_the_file_and_the_cause(tmp_path, change, message):
    with pytest.raises(InputError, match=rf"town\.yaml.*{message}"):
        load_scenario(write_scenario(tmp_path, {**STREET, **change}))


def test_tile_names_ignore_case_and_spaces(tmp_path):
    untidy = [[f" {tile.swapcase().replace('/', ' / ')} " for tile in row] for row in RING]
    maps = [
        load_scenario(write_scenario(tmp_path, {"tile_size": 0.585, "tiles": t})).map for t in (RING, untidy)
    ]
    assert maps[0] == maps[1]


def test_a_file_inherits_key_by_key_and_overrides_come_last(tmp_path):
    (tmp_path / "base.yaml").write_text(PLAIN + "reward: {goal: 1, offroad: 2, full_stop: 3}")
    (tmp_path / "own.yaml").write_text(
        "base_config: base.yaml\nduck_controller:\nreward: {offroad: 20, full_stop: 30}"
    )
    reward = load_scenario(tmp_path / "own.yaml", {"reward.full_stop": 300}).settings.reward
    assert (reward.goal, reward.offroad, reward.full_stop) == (1, 20, 300)


@pytest.mark.parametrize("base", ["blind-corner", "blind-corner.yaml"])
def test_a_file_can_build_on_a_bundled_scenario(tmp_path, base):
    assert (
        load_text(tmp_path, f"base_config: {base}").fingerprint == load_scenario("blind-corner").fingerprint
    )


def test_a_tile_that_is_nearly_a_road_gets_a_warning(tmp_path, caplog):
    town = load_scenario(write_scenario(tmp_path, {"tile_size": 1, "tiles": [["stright/E", "grass"]]})).map
    assert not town.drivable() and len(caplog.messages) == 1 and "Did you mean 'straight'" in caplog.text


def test_the_fingerprint_follows_the_model_and_not_the_agent():
    def fingerprint(changes):
        return load_scenario("stop-and-duck", changes).fingerprint

    assert fingerprint({}) == fingerprint({"seed": 9, "filter.particles": 10, "agent.policy": "random"})
    assert len({fingerprint(c) for c in ({}, {"reward.goal": 1}, {"environment.map_name": "depot"})}) == 3


KEYS = [
    (s, key)
    for s in sorted(MODEL_SECTIONS | {"filter"})
    for key in Settings.model_fields[s].annotation.model_fields
]
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=5,
)
fuzz = settings(max_examples=150, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))


@fuzz
@given(key=st.sampled_from(KEYS), value=JUNK)
def test_any_setting_gives_a_finite_step_or_a_message(key, value):
    with contextlib.suppress(InputError):
        world = World(load_scenario("stop-and-duck", {".".join(key): value}))
        assert abs(world.outcome(world.step(world.start(0), 1), 1).reward) < float("inf")


@fuzz
@given(key=st.sampled_from(["tiles", "tile_size", "objects", "start_tile", "start_pose"]), value=JUNK)
def test_any_map_gives_a_start_or_a_message(tmp_path, key, value):
    path = write_scenario(tmp_path, STREET)
    (tmp_path / "town.yaml").write_text(yaml.safe_dump({**STREET, key: value}))
    with contextlib.suppress(InputError):
        assert World(load_scenario(path)).start(0).bodies.robots["ticks"] == 0
