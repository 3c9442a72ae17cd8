import pytest

import beliefscope


@pytest.fixture(scope="session")
def lost():
    """Twelve seconds of lost-duckiebot: a ring, four modes, one mode, then a full stop."""
    return beliefscope.run("lost-duckiebot", seed=3, steps=60)


@pytest.fixture(scope="session")
def village():
    return beliefscope.run("stop-and-duck", seed=3, steps=140, particles=1000)


@pytest.fixture(scope="session")
def short():
    return beliefscope.run("stop-and-duck", seed=1, steps=6, particles=500)
