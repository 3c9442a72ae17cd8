import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import beliefscope

NAME = "beliefscope.envs:Duckietown-v0"


@pytest.mark.filterwarnings("ignore:.*symmetric and normalized")  # the task fixes the action bounds
@pytest.mark.parametrize("observe", ["features", "sensors", "belief"])
@pytest.mark.parametrize("actions", ["discrete", "continuous"])
def test_gymnasium_accepts_it(actions, observe):
    check_env(
        gymnasium.make(NAME, actions=actions, observe=observe, overrides={"filter.particles": 200}).unwrapped
    )


def test_it_gives_the_episode_and_the_belief_that_a_run_does(village):
    env = gymnasium.make(NAME, observe="belief", overrides={"filter.particles": 1000})
    env.reset(seed=3)
    for step in village[1:]:
        features, reward, _, _, info = env.step(step.row.action)
        assert info["pose"] == tuple(step.latent.truth.pose.model_dump().values())
        assert features.tolist() == list(step.belief.belief.estimates.projection.features)
        assert reward == step.row.reward


def test_it_renders_the_truth_view():
    env = gymnasium.make(NAME, render_mode="rgb_array")
    env.reset(seed=1)
    assert np.array_equal(env.render(), beliefscope.draw(beliefscope.run(seed=1, steps=1)[0].latent))


def test_a_misspelt_option_gets_a_suggestion():
    with pytest.raises(beliefscope.InputError, match="Did you mean 'sensors'"):
        gymnasium.make(NAME, observe="sensor")
