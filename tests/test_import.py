"""Importing other programs' files."""

import json
import math
import subprocess
import sys

import numpy as np
import pytest
from helpers import THEIRS, needs_their_files
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from test_views import STYLE, assert_scene_legible

import beliefscope
from beliefscope import InputError
from beliefscope.episodes.logs import tracks
from beliefscope.render.frames import frame

MRCLAM = THEIRS.parent / "mrclam"
CLEAN = "time,x,y,heading\n0,1.5,2,0.25\n0.5,1.75,-2.5,1\n1,2,3,-3\n"
POSES = [[0, 1.5, 2, 0.25], [0.5, 1.75, -2.5, 1], [1, 2, 3, -3]]


@pytest.fixture
def imported(tmp_path):
    def load(*texts, **options):
        paths = [tmp_path / f"file {n} é.csv" for n in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return beliefscope.import_files(paths, tmp_path / "a.mcap", force=True, **options)

    return load


def poses(run):
    return np.transpose([run.columns[name] for name in ("time", "x", "y", "heading")])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").upper(),
        "# " + CLEAN.replace(",", "  "),
        "Trial 7, in the lab\n,,,\n\n" + CLEAN.replace("\n", ",,\n,,,\n"),
        'Yaw (deg),Note,"Pos X [mm]",T (ms),position.y\n-171.88733853924697,,2e3,1000,3\n'
        '14.323944878270581,"a, b",1500,0,2\n57.29577951308232,,1750,500,−2.5',
        "# a TUM file\n"
        + "".join(f"{1.3e9 + t} {x} {y} 0 0 0 {math.sin(h / 2)} {math.cos(h / 2)}\n" for t, x, y, h in POSES),
        "Time (UTC);x;y;heading\n2026-12-31 23:59:59.5;1,5;2;0,25\n2027-01-01T00:00:00Z;1,75;-2,5;1\n"
        "2027-01-01 01:00:00,5+01:00;2;3;-3\n",
    ],
    ids=["clean", "windows", "decimal commas", "capitals", "spaces", "title", "units, order", "tum", "dates"],
)
def test_a_trajectory_is_read_however_it_was_saved(imported, text):
    assert poses(imported(text)) == pytest.approx(np.array(POSES))


def test_an_impossible_date_is_named(imported):
    with pytest.raises(InputError, match="row 3, column 't': '2026-02-30 10:00:00' is not a date"):
        imported("t,x,y\n2026-02-28 10:00:00,0,0\n2026-02-30 10:00:00,1,1\n")


def test_degrees_and_radians_are_never_guessed_silently(imported, caplog):
    imported(CLEAN)
    assert "read as radians" in caplog.text
    wide = CLEAN.replace("-3\n", "90\n")
    with pytest.raises(InputError, match="--angles deg or --angles rad"):
        imported(wide)
    assert imported(wide, angles="deg").columns["heading"][-1] == pytest.approx(math.pi / 2)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN.replace("-2.5", "oops"), {}, "row 3, column 'y': 'oops' is not a number"),
        ("\n" + CLEAN.replace("0.5,", ","), {}, "row 4, column 'time': every row needs a time"),
        (CLEAN.replace("1.75", "1,75"), {}, "row 3 has 5 cells"),
        (CLEAN.replace(",", ";").replace("1.75", "1,750"), {}, "row 3, column 'x' has a comma"),
        (
            CLEAN.replace("x,", "east,"),
            {},
            "no 'x' column among: time, east, y, heading. Name the one with --column x=",
        ),
        (CLEAN.replace("heading", "pos_x"), {}, "several columns for x"),
        (CLEAN.replace("x,", "x (ft),"), {}, "unknown unit 'ft'"),
        (CLEAN.replace("\n1,", "\n1.7e18,"), {}, "--time-unit"),
        (CLEAN + CLEAN.partition("\n")[2], {}, "most times are repeated"),
        (CLEAN.replace("0.5,", "#DIV/0!,"), {}, "row 3, column 'time'"),
        ("time,x,y\n", {}, "no rows"),
        (CLEAN.encode("utf-16"), {}, "UTF-8"),
        (CLEAN, {"robot": 3}, "--robot does not apply"),
    ],
)
def test_an_error_names_its_place_and_leaves_no_file(imported, tmp_path, text, options, message):
    with pytest.raises(InputError, match=message):
        imported(text, **options)
    assert not list(tmp_path.glob("a.*"))


@settings(max_examples=150, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(
    st.lists(
        st.tuples(
            st.integers(0, len(CLEAN)), st.sampled_from([*',;"\n\r\0 .-e#', "nan", "inf", "1e400", "w", ""])
        ),
        max_size=4,
    )
)
def test_a_damaged_table_is_read_or_refused(imported, edits):
    text = CLEAN
    for place, piece in edits:
        text = text[:place] + piece + text[place + 1 :]
    try:
        run = imported(text)
    except InputError as error:
        assert "file 0" in str(error)
    else:
        assert 1 <= len(run) <= 4 and frame(run, run.duration, STYLE).layers


def test_particles_in_long_form_meet_a_truth_on_another_clock(imported):
    cloud = "T;Particle;east;Y;log weight\n0.25;0;1;0;-1000\n0.25;1;2;0;-1001\n0.75;0;2;0;0\n0.6;0;2;0;\n"
    run = imported(CLEAN.replace("x,", "east,"), cloud, columns={"x": "east"})
    assert run.times.tolist() == [0, 0.25, 0.5, 0.6, 0.75, 1] and run.events == [(3, "nan_weights")]
    assert run[1].belief.belief.particles["weight"] == pytest.approx(np.array([math.e, 1]) / (math.e + 1))
    assert run.columns["position_error"][4] == pytest.approx(math.dist((1.875, 0.25), (2, 0)))
    with pytest.raises(InputError, match="share no moment"):
        imported(CLEAN, "t,x,y,w\n1e9,0,0,1")
    with pytest.raises(InputError, match="both trajectories"):
        imported(CLEAN, CLEAN)


def test_a_long_trajectory_keeps_every_pose_and_a_gap_stays_a_gap(imported, monkeypatch):
    monkeypatch.setattr(tracks, "MAX_STEPS", 10)
    rows = [f"{n / 10},{n * n},{-n},{n % 3}" for n in range(95)]
    run = imported("\n".join(["t,x,y,volts", *rows]))
    assert len(run) == 11 and run.columns["volts"][1] == 1
    assert [run.latent_at(n / 10).truth.position for n in range(95)] == [(n * n, -n) for n in range(95)]
    gappy = imported("t,x,y\n0,0,0\n1,1,1\n2,,\n3,3,3\n4,4,4\n40,0,0", "t,x,y,w\n20,0,0,1")
    assert [step.latent.truth is None for step in gappy] == [False, False, True, False, False, True, False]


def test_the_command_imports_a_table_that_we_exported(tmp_path):
    run = beliefscope.run("landmarks", steps=9, particles=50)
    beliefscope.export(run, tmp_path / "ours.csv")
    command = [
        sys.executable,
        "-m",
        "beliefscope",
        "import",
        "ours.csv",
        "--angles",
        "rad",
        "-o",
        "a.mcap",
        "--json",
    ]
    assert (
        json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout)["steps"]
        == 9
    )
    assert poses(beliefscope.load(tmp_path / "a.mcap")) == pytest.approx(poses(run)[1:] - (0.2, 0, 0, 0))


def test_a_duckietown_jl_decision_log_gives_the_chosen_episode(imported, village):
    """It lists the pose before each decision, beside that decision's action and reward."""
    lines = [
        "solver,seed,decision,ego_x,ego_z,ego_angle,ego_speed,action_id,v_cmd,omega_cmd,d_stop,reward_total,full_stop,reason"
    ]
    for solver, seed in ("mcts", 1), ("sarsa", 1), ("sarsa", 2):
        for k in range(1, 60 if seed == 2 else 3):
            truth, row = village[k - 1].latent.truth, village[k].row
            cells = (
                *vars(truth.pose).values(),
                truth.speed,
                row.action,
                row.values["v_command"],
                row.values["omega_command"],
            )
            rest = row.values["d_stop"], row.reward, str("full_stop" in row.events).lower(), row.reason
            lines.append(",".join(map(str, (solver, seed, k, *cells, *rest))).replace("None", ""))
    text = "\n".join(lines)
    for options, message in (
        ({}, "--map"),
        ({"map": "village"}, "--solver, from: mcts, sarsa"),
        ({"map": "village", "solver": "sarsa"}, "--seed, from: 1, 2"),
    ):
        with pytest.raises(InputError, match=message):
            imported(text, **options)
    run = imported(text, map="village", solver="SARSA", seed=2)
    assert run.actions == village.actions[:60] and run.events == [
        event for event in village.events if event[1] == "full_stop"
    ]
    for name in ("x", "heading", "total_reward", "d_stop"):
        assert run.columns[name][1:59] == pytest.approx(village.columns[name][1:59], nan_ok=True)
    assert (
        np.isnan(run.columns["d_stop"][1])
        and run[20].latent.truth.projection.raw.d == village[20].latent.truth.projection.raw.d
    )
    for time in (0, 9, run.duration):
        assert_scene_legible(frame(run, time, STYLE), STYLE)


@needs_their_files
def test_duckietown_jls_own_rollout_lies_on_its_lane(tmp_path):
    run = beliefscope.import_files(
        THEIRS / "duckietown-jl-rollout.csv", tmp_path / "a.mcap", map="small_loop"
    )
    for step in run[1:]:  # the log's own lane offset, against ours from its pose on our map
        assert step.latent.truth.projection.raw.d == pytest.approx(step.row.values["d"], abs=1e-6)
        assert (step.latent.truth.movers[0].x, step.latent.truth.projection.raw.d_stop) == (0.9477, None)
    assert run.last.action_name == "slow_right" and beliefscope.export(run, tmp_path / "a.png").exists()


def test_a_made_up_mrclam_folder_is_tracked_and_its_strangers_are_counted(tmp_path, caplog):
    """A circle of radius 2 at 0.2 m/s. The odometry overstates the speed by a tenth."""
    times, landmarks = 1e9 + np.arange(0, 40, 0.1), {6: (0, 5), 7: (4, 3), 8: (-3, 2), 9: (4, -1)}
    turn = 0.1 * (times - times[0])
    truth, sightings = np.transpose([times, 2 * np.sin(turn), 2 - 2 * np.cos(turn), turn]), []
    for time, x, y, heading in truth[::2]:
        for subject, (a, b) in landmarks.items():
            if abs(bearing := math.remainder(math.atan2(b - y, a - x) - heading, math.tau)) < 0.9:
                sightings.append(
                    (time, 10 * subject, 1.03 * math.hypot(a - x, b - y) * math.cos(bearing), bearing)
                )
    files = {
        "Barcodes": [(subject, 10 * subject) for subject in (1, *landmarks)],
        "Landmark_Groundtruth": [(subject, *place, 0, 0) for subject, place in landmarks.items()],
        "Robot2_Groundtruth": truth,
        "Robot2_Odometry": [(time - 0.2, 0.22, 0.1) for time in times],
        "Robot2_Measurement": [
            *sightings,
            (times[5], 10, 1, 0),
            (times[6], 555, 1, 0),
            (times[7], 556, 1, 0),
        ],
    }
    for name, rows in files.items():
        np.savetxt(tmp_path / f"{name}.dat", rows, "%.6f", " \t ", header="Time [s]    Subject #")
    with pytest.raises(InputError, match="has robots 2"):
        beliefscope.import_files(tmp_path, tmp_path / "a.mcap", robot=3)
    run = beliefscope.import_files(tmp_path, tmp_path / "a.mcap", robot=2, particles=1000)
    assert "1 of other robots and 2 of unknown barcodes" in caplog.text and "first true pose" in caplog.text
    assert "first true pose" in run.describe()["origin"] and run.describe()["position_rmse"] < 0.08


@pytest.mark.skipif(not MRCLAM.is_dir(), reason="the MRCLAM data set is not ours to distribute")
def test_a_real_robot_is_tracked_within_twelve_centimetres(tmp_path):
    run = beliefscope.import_files(MRCLAM, tmp_path / "a.mcap", robot=3)
    result = beliefscope.calibrate(run.path)
    assert result.position_rmse < 0.12 and result.coverage["90"] == pytest.approx(
        np.nanmean(run.columns["inside90"])
    )


def test_a_unit_or_an_encoding_that_would_be_misread_is_refused(imported, tmp_path):
    with pytest.raises(InputError, match="in deg, but the option says rad"):
        imported("time,x,y,yaw (deg)\n0,0,0,90\n", angles="rad")
    (tmp_path / "excel.csv").write_text("time,x,y,Température\n0,0,0,20\n", "cp1252")
    with pytest.raises(InputError, match="not UTF-8"):
        beliefscope.import_files(tmp_path / "excel.csv", tmp_path / "a.mcap")
