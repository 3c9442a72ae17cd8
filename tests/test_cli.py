import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import beliefscope


def test_run_info_and_export_with_a_policy_of_ones_own(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        "def act(percept):\n    print('thinking')\n    return (0.2, -percept.raw.d)"
    )
    made = cli(
        "run stop-and-duck -o a.mcap --policy mine:act --steps 5 --seed 4 --set reward.step_cost=1e0 --json"
    )
    facts = json.loads(cli("info a.mcap --json").stdout)
    assert json.loads(made.stdout) == facts
    assert (facts["policy"], facts["seed"], facts["decisions"], facts["complete"]) == ("mine:act", 4, 5, True)
    assert -5 < facts["return"] < -4
    assert (
        cli("export a.mcap -o a.mp4 --size 640x360").returncode == 0
        and (tmp_path / "a.mp4").stat().st_size > 5000
    )
    assert "not built in" in cli("run a.mcap -o b.mcap").stderr  # a recording never names code to run


def test_info_lists_what_is_bundled_and_the_renderer(cli):
    facts = json.loads(cli("info --json").stdout)
    assert (
        "lost-duckiebot" in facts["scenarios"]
        and "small_loop" in facts["maps"]
        and "OpenGL" in facts["renderer"]
    )
    assert "250 decisions" in cli("info stop-and-duck").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run stop-and-duk -o a.mcap", "Did you mean 'stop-and-duck'"),
        ("run stop-and-duck -o a.mcap --set sensors.mis=1", "Did you mean 'miss'"),
        ("run stop-and-duck -o a.mcap --set sensors", "section.key=value"),
        ("run stop-and-duck -o a.mcap --particles 0", "filter.particles"),
        ("run stop-and-duck -o a.mcap --steps 0", "steps"),
        ("run stop-and-duck -o a.mp4", "beliefscope export"),
        ("export stop-and-duck -o a.mp4 --size big", "WIDTHxHEIGHT"),
        ("export gone.mcap -o a.mp4", "gone.mcap: No such file"),
        ("export gone.mcap -o a.mp4 --seed 1", "--seed cannot apply"),
        ("exprot stop-and-duck", "Did you mean 'export'"),
    ],
)
def test_bad_input_exits_2_with_one_line(cli, tmp_path, line, message):
    result = cli(line)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr and not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="it hides Linux's OpenGL drivers")
def test_without_opengl_one_message_says_what_to_install(cli):
    hidden = dict.fromkeys(("__EGL_VENDOR_LIBRARY_FILENAMES", "GLCONTEXT_LINUX_LIBGL"), "/nonexistent")
    result = cli("export stop-and-duck -o a.mp4", **hidden)
    assert (result.returncode, result.stderr.count("\n")) == (
        1,
        1,
    ) and "apt-get install libegl1" in result.stderr
    assert cli("export stop-and-duck --steps 2 -o a.csv", **hidden).returncode == 0
    assert "no display" in cli("").stderr


def modules_after(code):
    script = f"import sys\ntry:\n    {code}\nfinally:\n    print(*sys.modules, file=sys.stderr)"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return {"numba", "PySide6", "moderngl"} & set(result.stderr.split())


def test_heavy_libraries_load_only_when_needed(short):
    assert not modules_after("import beliefscope")
    assert not modules_after("from beliefscope.app.cli import main; sys.argv[1:] = ['--help']; main()")
    replay = f"import beliefscope as b; b.draw(b.load({str(short.path)!r})[1].belief)"
    assert modules_after(replay) == {"moderngl"}


def test_a_programs_numba_settings_are_left_alone():
    settings = "({k: v for k, v in vars(numba.config).items() if k.isupper()}, dict(os.environ))"
    code = f"import numba, os, beliefscope; a = {settings}; beliefscope.run(steps=1); assert a == {settings}"
    assert modules_after(code) == {"numba"}


@pytest.mark.skipif(not shutil.which("uv"), reason="it builds the wheel with uv")
def test_the_wheel_holds_all_that_it_needs_and_is_never_written_to(cli, tmp_path):
    root = Path(__file__).parents[1]
    subprocess.run(["uv", "build", "--quiet", "--wheel", "--out-dir", tmp_path / "dist", root], check=True)
    shutil.unpack_archive(next(tmp_path.glob("dist/*.whl")), tmp_path / "site", "zip")
    site = {"PYTHONPATH": str(tmp_path / "site"), "PYTHONDONTWRITEBYTECODE": "1"}
    (tmp_path / "where.py").write_text(
        "import beliefscope\nprint(beliefscope.__file__)\nact = lambda percept: 1"
    )
    installed = set(tmp_path.glob("site/**/*"))
    result = cli("export blind-corner --steps 2 --policy where:act -o a.png", **site)
    assert result.returncode == 0 and str(tmp_path / "site") in result.stdout
    assert set(tmp_path.glob("site/**/*")) == installed


def test_train_then_evaluate(cli, tmp_path):
    trained = cli("train stop-and-duck --episodes 200 -o q.npy --curve curve.svg --json")
    assert json.loads(trained.stdout)["curve"]["episode"][-1] == 200
    done = cli("evaluate stop-and-duck --policy q.npy --episodes 3 --steps 9 -o returns.svg --json")
    facts = json.loads(done.stdout)
    assert facts["episodes"] == sum(facts["termination_counts"].values()) == 3
    assert facts["mean_return"] == pytest.approx(sum(facts["returns"]) / 3)
    assert "q_learning on stop-and-duck" in (tmp_path / "curve.svg").read_text("utf-8")
    assert "q.npy" in (tmp_path / "returns.svg").read_text("utf-8")
    swept = cli("evaluate predator-prey --episodes 2 --sweep observations.params.radius=1,4")
    assert "radius=4" in swept.stdout and "unknown" in swept.stdout


def test_info_finds_what_the_model_offers(cli):
    def offers(changes=""):
        return json.loads(cli(f"info stop-and-duck --json {changes}").stdout)

    facts = offers()
    assert len(facts["discrete_actions"]) == 7 and len(facts["observability"]) == 15
    assert facts["random_transitions"] > 0.9
    assert json.loads(cli("info predator-prey --json").stdout)["random_transitions"] == 0


def test_decisions_lists_rulings_and_branches_where_they_would_change(cli, tmp_path):
    cli("run blind-corner --policy hasty --supervise --seed 112 --steps 70 --particles 500 -o a.mcap")
    assert len(cli("decisions a.mcap").stdout.splitlines()) == 71
    changed = json.loads(cli("decisions a.mcap --threshold 0 --margin 0 --branch b.mcap --json").stdout)
    runs = (beliefscope.load(tmp_path / name) for name in ("a.mcap", "b.mcap"))
    assert beliefscope.differences(*runs)[0].step == changed["decisions"][0]["step"] + 1


def test_fuzz_then_export_its_overview_and_a_bug(cli, tmp_path):
    done = cli(
        "fuzz stop-and-duck --policy table --policy-input truth --pool 3 --steps 25 --tolerance 0.01 "
        "-o out --json"
    )
    facts = json.loads(done.stdout)
    assert facts["pool_size"] == 3 and facts["bugs"][0].keys() >= {"kind", "cause", "label"}
    assert [(tmp_path / name).is_file() for name in facts["bugs"][0]["recordings"]] == [True, True]
    cli("export out -o all.svg")
    assert facts["verdict"] in (tmp_path / "all.svg").read_text("utf-8")
    assert cli("export out -o bug.mp4 --size 640x360 --fps 5").returncode == 0
