"""The contract that every world keeps. A new world is covered once it has a bundled scenario."""

import gc
import types
from dataclasses import replace

import av
import numpy as np
import pytest

import beliefscope
from beliefscope.agents.policy import built_in
from beliefscope.episodes.recording import Run
from beliefscope.episodes.steps import Row
from beliefscope.render.export import picture
from beliefscope.render.frames import frame
from beliefscope.render.layout import Layout
from beliefscope.render.style import style_for
from beliefscope.sim.scenario import bundled_scenarios, load_scenario
from beliefscope.worlds import WORLDS, part

OPTIONS = {"seed": 5, "steps": 12, "particles": 300}


@pytest.fixture(scope="module", params=bundled_scenarios())
def run(request):
    return beliefscope.run(request.param, **OPTIONS)


def truths(run):
    return [step.latent.truth for step in run]


def test_every_world_has_a_bundled_scenario():
    assert {load_scenario(name).world for name in bundled_scenarios()} == set(WORLDS)


def test_a_seed_gives_one_episode_and_its_recording_holds_all_that_made_it(run):
    assert beliefscope.run(run.path).path.read_bytes() == run.path.read_bytes()
    assert truths(beliefscope.run(run.path, seed=6)) != truths(run)
    assert run.complete and [row.step for row in run.rows()] == list(range(len(run)))
    assert all(row.reward == pytest.approx(sum(row.reward_terms.values())) for row in run.rows())


def test_a_branch_that_changes_nothing_is_the_same_run(run):
    assert beliefscope.differences(run, beliefscope.branch(run, 4)) == []
    assert beliefscope.differences(run, beliefscope.branch(run, 0, run.actions[1:], policy="random")) == []


def test_the_window_offers_every_policy_and_only_real_actions(run):
    own, settings = part("app.viewer", run.scenario.world), run.scenario.settings
    world = part("sim", run.scenario.world, "world").World(run.scenario)
    assert tuple(built_in(run.scenario.world)) == own.POLICIES
    assert len({str(world.command(name)) for name in own.action_names(settings)}) == len(
        own.action_names(settings)
    )


def test_the_transition_is_pure(run):
    world = part("sim", run.scenario.world, "world").World(run.scenario)
    start = world.start(5)
    actions = part("agents", run.scenario.world).Cast(run.scenario, world).everyones(start, run[1].row.action)
    first, second = (world.truth(world.step(start, actions)) for _ in range(2))
    assert first == second == run[1].latent.truth and world.truth(start) == run[0].latent.truth


def test_the_filter_never_alters_the_truth(run):
    actions = [row.action for row in run.rows()][1:]
    again = beliefscope.run(run.path, particles=17, policy=lambda percept: actions[percept.step])
    assert truths(again) == truths(run)


def test_the_belief_follows_from_actions_and_observations_alone(run):
    world = part("sim", run.scenario.world, "world").World(run.scenario)
    tracker = part("belief", run.scenario.world).Tracker(run.scenario, 5, run[0].observation.observation)
    for step in run:
        if step.row.step:
            tracker.update(world.command(step.row.action), step.observation.observation)
        rebuilt, recorded = tracker.belief(10_000), step.belief.belief
        assert (rebuilt.summary, rebuilt.estimates) == (recorded.summary, recorded.estimates)
        assert all(
            np.array_equal(getattr(rebuilt, name), getattr(recorded, name)) for name in recorded.ARRAYS
        )


@pytest.mark.parametrize("fed", ["truth", "observation", "belief"])
def test_every_built_in_policy_runs_on_every_input(run, fed):
    for policy in part("agents", run.scenario.world).POLICIES:
        other = beliefscope.run(run.path, policy=policy, policy_input=fed, steps=3)
        assert other.complete and (other.header.policy, other.header.policy_input) == (policy, fed)


def reachable(root):
    seen, queue = {}, [root]
    while queue:
        item = queue.pop()
        if id(item) not in seen and not isinstance(item, type | types.ModuleType | types.FunctionType):
            seen[id(item)] = item
            queue += gc.get_referents(item)
    return {type(item) for item in seen.values()}


def test_observation_and_belief_contexts_cannot_reach_the_truth(run):
    step = run[4]
    secret = {type(step.latent.truth), type(step.latent), Row, Run}
    assert type(step.latent.truth) in reachable(step.latent)
    assert not (reachable(step.observation) | reachable(step.belief)) & secret
    assert type(step.latent.map) not in reachable(step.observation)


def test_changing_the_truth_changes_no_pixel_of_the_other_views(run):
    forged, style = Run(run.path), style_for((960, 540), "dark")
    forged._recent[4] = replace(run[4], latent=run[-1].latent)
    for view, same in (("observation", True), ("belief", True), ("truth", False)):
        a, b = (picture(frame(each, 4 * run.period, style, Layout((view,))), style) for each in (run, forged))
        assert np.array_equal(a, b) == same


def test_it_goes_into_every_export(run, tmp_path):
    views = [*part("render", run.scenario.world).VIEWS, "charts"]
    for n, kind in enumerate(("mp4", "webm", "gif", "png")):
        with av.open(
            beliefscope.export(run, tmp_path / f"a.{kind}", size=(640, 360), fps=4, views=views[n % 2 :: 2])
        ) as file:
            assert next(file.decode(video=0)).to_ndarray(format="gray").std() > 10
    for kind in ("svg", "pdf"):
        assert beliefscope.export([run, run], tmp_path / f"a.{kind}", overlay=True).stat().st_size > 10_000
    assert len(beliefscope.export(run, tmp_path / "a.csv").read_text().splitlines()) == len(run)
