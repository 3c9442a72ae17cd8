import itertools
from collections import defaultdict

import numpy as np
import pytest

import beliefscope
from beliefscope.agents.policy import load_policy
from beliefscope.belief.grid import credible
from beliefscope.belief.gridworld import Tracker
from beliefscope.episodes.loop import simulate
from beliefscope.render.frames import view_of
from beliefscope.render.scene import Box
from beliefscope.render.style import style_for
from beliefscope.sim.gridworld.world import World
from beliefscope.sim.scenario import load_scenario


def records(seed, name="predator-prey", **changes):
    scenario = load_scenario(name, {"seed": seed, **changes})
    return list(simulate(scenario, load_policy(scenario, None, None), 0))


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"actions.type": "cross", "env.dynamics.block_agents_by_obstacles": False},
        {"observations.type": "default"},
        {"observations.type": "local_only"},
        {"agents.preys.speed": 2, "agents.preys.stamina": 5},
        {"agents.predators.speed": 3},
    ],
    ids=str,
)
def test_the_exact_filter_is_bayes_rule_over_the_simulator(changes):
    """Every start and every sequence of a random prey's actions is played in the real world, and those that
    give the predator the same vectors are counted."""
    fixed = {"env.size": 5, "observations.params.radius": 1, "agent.preys": "random", "seed": 3}
    scenario = load_scenario("predator-prey", {**fixed, "env.termination.capture_threshold": 2, **changes})
    world, rng, obstacles = World(scenario), np.random.default_rng(1), scenario.map.obstacles
    real = world.start(3)
    tracker, me = Tracker(scenario, 0, world.observe(real)), world.observe(real).cell
    cells = [cell for cell in itertools.product(range(5), repeat=2) if cell not in (*obstacles, me)]
    worlds = [(world.state_of([me, cell], obstacles), 1.0) for cell in cells]
    for _ in range(10):
        told, merged, expected = world.observe(real).vector, {}, np.zeros((5, 5))
        weights = defaultdict(float)
        for state, weight in worlds:
            if np.array_equal(world.observe(state).vector, told):
                prey = world.truth(state).agents[1]
                key = prey.cell, prey.stamina, prey.captured
                merged[key], weights[key] = state, weights[key] + weight
                expected[prey.cell[::-1]] += weight
        assert tracker.belief().grids["prey_1"] == pytest.approx(expected / expected.sum(), abs=1e-6)
        mine = int(rng.integers(5))
        worlds = [
            (world.step(state, [mine, its]), weights[key])
            for key, state in merged.items()
            for its in range(5)
        ]
        real = world.step(real, [mine, rng.integers(5)])
        tracker.update(mine, world.observe(real))


def test_the_particle_filter_agrees_with_the_exact_one():
    distances = []
    for seed in range(20):
        scenario = load_scenario("predator-prey", {"seed": seed, "filter.particles": 20_000})
        steps = records(seed)
        tracker = Tracker(scenario, seed, steps[0].observation)
        for step in steps[1:]:
            tracker.update(step.row.action, step.observation)
            distances.append(np.abs(tracker.belief().probabilities - step.belief.probabilities).sum() / 2)
    assert 0 < np.mean(distances) < 0.05


def test_the_filters_model_of_a_fleeing_prey_is_calibrated():
    """A right belief gives the true cell, on average, the sum of its squared probabilities."""
    gaps = []
    for seed in range(150):
        pairs = [(step.belief.grids["prey_1"], step.truth.cells["prey_1"]) for step in records(seed)]
        gaps.append(sum(grid[cell[::-1]] - (grid**2).sum() for grid, cell in pairs))
        assert all(grid[cell[::-1]] > 0 for grid, cell in pairs)
    assert abs(np.mean(gaps)) < 3 * np.std(gaps) / np.sqrt(len(gaps))


def test_rewards_tell_the_belief_nothing():
    plain, shaped = (
        records(2, **more) for more in ({}, {"rewards.shaping": [{"name": "predator_distance"}]})
    )
    assert plain[-1].row.total_reward != shaped[-1].row.total_reward
    assert all(
        np.array_equal(a.belief.probabilities, b.belief.probabilities)
        for a, b in zip(plain, shaped, strict=True)
    )


@pytest.mark.parametrize("particles", [None, 300])
def test_with_many_agents_every_grid_is_a_distribution_that_fits_what_is_seen(particles):
    changes = {"filter.particles": particles, "env.size": 10, "env.dynamics.allow_cell_sharing": False}
    sight = load_scenario("pack-hunt", changes).settings.sensors
    for step in itertools.chain(*(records(seed, "pack-hunt", **changes) for seed in range(4))):
        for other in step.observation.others:
            assert step.belief.grids[other.name][
                sight.fits(step.observation.cell, other)
            ].sum() == pytest.approx(1)


def test_the_episode_is_the_same_whoever_is_watched():
    cells = [
        [step.truth.cells for step in records(1, "pack-hunt", **{"agent.name": n})]
        for n in ("predator_2", "prey_3")
    ]
    assert cells[0] == cells[1]


def test_the_belief_fed_hunter_catches_sooner_than_one_that_chases_what_it_sees():
    seeds = range(7000, 7200)
    believing, seeing = (
        np.array([len(records(s, **{"agent.input": fed})) for s in seeds])
        for fed in ("belief", "observation")
    )
    assert (seeing - believing).mean() > 2 * (seeing - believing).std() / np.sqrt(len(seeds))


def test_a_hunter_keeps_searching_a_large_board():
    steps = records(0, **{"env.size": 100, "observations.params.radius": 8, "env.termination.max_steps": 80})
    assert len({step.observation.cell for step in steps}) > 0.8 * len(steps)


def test_a_blind_hunter_does_not_wait_beside_a_prey_that_it_may_have_caught():
    steps = records(3, **{"observations.type": "local_only", "env.termination.capture_threshold": 2})
    assert len({step.observation.cell for step in steps[-100:]}) > 30


def test_a_credible_region_is_the_fewest_cells_and_keeps_ties_together():
    assert credible(np.array([0.5, 0.05, 0.4, 0.05]), 0.9).tolist() == [True, False, True, False]
    assert credible(np.array([0.7, 0.1, 0.1, 0.1, 0]), 0.75).tolist() == [True, True, True, True, False]


def scene_of(context):
    return view_of(context, None)(context, Box(0, 0, 620, 760), style_for((1920, 1080), "dark"))


def test_the_observation_view_draws_only_what_is_within_the_radius():
    run = beliefscope.run("pack-hunt", seed=2, steps=40)
    sightings = 0
    for step in run:
        scene, cells = scene_of(step.observation), step.latent.truth.cells

        def near(cell, me=cells["predator_1"]):
            return np.abs(np.subtract(cell, me)).sum() <= 4

        assert {name for name in cells if scene.find(name)} == {name for name in cells if near(cells[name])}
        drawn = scene.find("obstacles")[0].points.mean(axis=1).tolist()
        assert drawn == [list(cell) for cell in run.scenario.map.obstacles if near(cell)]
        sightings += sum(bool(scene.find(name)) for name in cells) - 1
    assert sightings


def test_the_heat_map_lights_the_cells_that_the_belief_holds():
    context = beliefscope.run("predator-prey", seed=0, steps=4)[3].belief
    grid, pixels = context.belief.grids["prey_1"], beliefscope.draw(context).astype(int)
    style = style_for((720, 840), "dark", (720, 840))
    camera = view_of(context, None)(context, style.snap(style.page.inset(6, 6)), style).layers[0].camera
    cells = [(x, y) for y in range(10) for x in range(10) if (x, y) not in context.map.obstacles]
    blue = np.array(
        [pixels[round(camera(x, y + 0.3)[1]), round(camera(x + 0.35, y)[0]), 2] for x, y in cells]
    )
    order = np.argsort([grid[y, x] for x, y in cells])
    assert np.diff(blue[order]).min() >= -1 and np.ptp(blue) > 60
