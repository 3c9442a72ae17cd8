"""Neural learners, from Stable-Baselines3. Only the trained layers are kept, as plain arrays."""

from typing import Any

import numpy as np

from beliefscope.agents.weights import NO_TORCH, Weights
from beliefscope.episodes.steps import Progress
from beliefscope.errors import InputError, SetupError

DEFAULT_STEPS = 50_000
# The library's name for each setting that DuckieMDP's and PPAGE's files have.
SHARED = {
    "gamma": "gamma",
    "learning_rate": "learning_rate",
    "lr": "learning_rate",
    "actor_lr": "learning_rate",
}
REPLAY = {
    "batch_size": "batch_size",
    "buffer_size": "buffer_size",
    "replay_capacity": "buffer_size",
    "tau": "tau",
}
SETTINGS = {
    "dqn": SHARED
    | REPLAY
    | {"target_update_interval": "target_update_interval", "min_epsilon": "exploration_final_eps"},
    "a2c": SHARED | {"n_steps": "n_steps", "entropy_coef": "ent_coef", "value_loss_coef": "vf_coef"},
    "sac": SHARED | REPLAY,
    "td3": SHARED | REPLAY | {"policy_delay": "policy_delay"},
}


def build(env: Any, learner: str, params: dict[str, Any], seed: int) -> Any:
    try:
        import stable_baselines3 as library
        import torch
        from stable_baselines3.common.noise import NormalActionNoise
    except ImportError:
        raise SetupError(f"Training {learner} {NO_TORCH}") from None
    options = {theirs: params[ours] for ours, theirs in SETTINGS[learner].items() if ours in params}
    if learner == "td3":  # it does not explore by itself
        options["action_noise"] = NormalActionNoise(np.zeros(2), np.full(2, 0.1))
    try:
        layers = [int(size) for size in params.get("hidden_layers") or [params.get("hidden_size", 128)] * 2]
        shape = {"net_arch": layers, "activation_fn": torch.nn.ReLU}
        return getattr(library, learner.upper())(
            "MlpPolicy", env, policy_kwargs=shape, seed=seed, device="cpu", **options
        )
    except (AssertionError, TypeError, ValueError) as error:
        raise InputError(f"{learner}: its settings were refused: {error}") from None


def weights_of(model: Any, learner: str) -> Weights:
    policy = model.policy
    parts = {
        "dqn": lambda: [*policy.q_net.q_net],
        "a2c": lambda: [*policy.mlp_extractor.policy_net, policy.action_net],
        "sac": lambda: [*policy.actor.latent_pi, policy.actor.mu],
        "td3": lambda: [*policy.actor.mu],
    }[learner]()
    layers = enumerate(part for part in parts if hasattr(part, "weight"))
    arrays = {
        f"{name}{n}": getattr(layer, name).detach().numpy()
        for n, layer in layers
        for name in ("weight", "bias")
    }
    if learner in ("sac", "td3"):
        low, high = model.action_space.low, model.action_space.high
        arrays |= {"scale": (high - low) / 2, "shift": (high + low) / 2}
    return Weights("", "network", arrays | {"valued": np.array(learner == "dqn")})


def neural(
    model: Any, learner: str, episodes: int | None, steps: int, progress: Progress
) -> tuple[Weights, dict[str, np.ndarray], int]:
    """It stops at `steps`, or sooner at `episodes`."""
    monitor = model.env.envs[0]

    def going(*ignored: object) -> bool:
        if model.num_timesteps % 100 == 0:
            progress(model.num_timesteps, steps)
        return not episodes or len(monitor.get_episode_rewards()) < episodes

    model.learn(steps, going)
    return (
        weights_of(model, learner),
        {"return": np.array(monitor.get_episode_rewards())},
        model.num_timesteps,
    )
