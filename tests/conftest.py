import os
import subprocess

import pytest
from helpers import COMMAND, headless

import beliefscope

# Tests run side by side, and idle filter threads would otherwise spin.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")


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


@pytest.fixture
def cli(tmp_path):
    def call(line, before=None, **env):
        options = {"cwd": tmp_path, "env": headless(**env), "preexec_fn": before, "timeout": 200}
        return subprocess.run([*COMMAND, *line.split()], capture_output=True, text=True, **options)

    return call


@pytest.fixture(autouse=True)
def own_preferences(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setattr("platformdirs.user_config_path", lambda name: tmp_path / "config" / name)


@pytest.fixture(scope="session")
def qapp_args():
    """pytest-qt asks for this before it makes the application, so the display starts here. Xvfb exits when
    its last client, this process, does."""
    from beliefscope.app.window import request_opengl

    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "2880x1800x24", "-nolisten", "tcp", "-terminate"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    os.environ.update(DISPLAY=f":{server.stdout.readline().strip()}", QT_QPA_PLATFORM="xcb")
    request_opengl()
    return ["beliefscope"]


@pytest.fixture
def start(qtbot, tmp_path, monkeypatch):
    """Opens the window on some sources, and returns its User."""
    from user import User

    monkeypatch.chdir(tmp_path)
    users = []
    yield lambda *sources, **options: users.append(User(qtbot, *sources, **options)) or users[-1]
    for user in users:
        user.leave()
