import json
import threading
from pathlib import Path

import pytest
from helpers import THEIRS

import beliefscope
from beliefscope import InputError
from beliefscope.agents.supervision.gate import Gate
from beliefscope.agents.supervision.pollard import request_of, rules_of
from beliefscope.agents.supervision.records import Proposal, Reading
from beliefscope.render.readings import moments

CASES = json.loads((Path(__file__).parent / "cases" / "supervisor.json").read_text("utf-8"))["cases"]
DEMO = THEIRS.parent / "supervisor" / "demo-decisions.jsonl"
needs_demo = pytest.mark.skipif(
    not DEMO.exists(), reason="pollard-jev's demo records are not ours to distribute"
)


def supervised(policy="teacher", steps=8, scenario="blind-corner", sensors=(), **settings):
    overrides = {"supervisor": settings, **dict(sensors)}
    return beliefscope.run(scenario, policy=policy, steps=steps, seed=112, particles=500, overrides=overrides)


def reasons(run):
    return [ruling.reason if ruling.vetoed else "" for ruling in beliefscope.history(run)]


@pytest.fixture(scope="module")
def corner():
    return supervised("hasty", 70)


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_the_reference_cases(case):
    given, expected, release = case["input"], case["expected"], threading.Event()
    provider, behaviour = given["provider"], given["provider"]["behaviour"]
    gate = Gate(given["budget"], 0.05 if behaviour in ("overrun", "still_running") else 60)
    readings = [
        Reading(**each, since=each["observed_at"], until=each["valid_until"]) for each in given["readings"]
    ]
    window = {"since": given["request"]["created_at"], "until": given["request"]["valid_until"]}
    request = request_of(window, readings, given["choices"], given["config"])

    def call():
        gate.cancelled = behaviour == "cancel_during"
        if behaviour == "overrun":
            release.wait()
        return provider if behaviour != "raise" else 1 / 0

    def frame(reply):
        return request, reply and Proposal(**reply, action=reply["proposed_action"])

    if behaviour == "still_running":
        gate.ask(release.wait, guarded=True)
    gate.cancelled, acted = given["cancelled_before"], []
    answer = gate.ask(call, guarded=True)
    release.set()
    act = (lambda: acted.append(1)) if given["actuator"] == "ok" else (lambda: 1 / 0)
    ruling = gate.rule(answer, frame, rules_of(given["config"]), given["now"], act)
    found = ruling.disposition, ruling.reason, ruling.charged, ruling.status, bool(acted)
    wanted = (expected[key] for key in ("disposition", "reason", "charged", "provider_status"))
    assert found == (*wanted, expected["action_status"] == "completed")


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (lambda: 1 / 0, "failure"),
        (exit, "failure"),
        (lambda: "warp", "malformed"),
        (lambda: None, "malformed"),
    ],
)
def test_a_broken_policy_leads_to_the_fallback(reply, reason):
    run = supervised(lambda percept: reply() if percept.step == 1 else "slow_straight", 3)
    assert reasons(run) == ["", reason, ""]
    assert [row.action_name for row in run.rows()][1:] == ["slow_straight", "brake", "slow_straight"]


def test_a_policy_that_hangs_times_out_and_is_then_busy():
    release = threading.Event()
    run = supervised(lambda percept: release.wait(), 3, deadline=0.05)
    release.set()
    assert reasons(run) == ["timeout", "busy", "busy"]
    assert [each.charged for each in beliefscope.history(run)] == [1, 0, 0]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"budget": 2}, ["", "", "budget_exhausted", "budget_exhausted"]),
        ({"latency": 0.5, "deadline": 0.3}, ["timeout", "busy", "busy", "timeout"]),
        ({"latency": 0.7}, ["stale_or_future_evidence"] * 4),
        ({"cancel_at": [1]}, ["", "cancelled", "", ""]),
        ({"allow": ["fast_left"]}, ["unauthorized_action"] * 4),
        ({"speed_limit": 0.05}, ["action_infeasible"] * 4),
        ({"sensors": {"sensors.lane_dropout": 1}}, ["missing_evidence"] * 4),
    ],
)
def test_limits(settings, expected):
    assert reasons(supervised(lambda _: "slow_straight", 4, **settings)) == expected


def test_a_continuous_action_is_bounded_and_not_clipped():
    run = supervised(lambda percept: (0.1 + percept.step, 0), 2)
    assert reasons(run) == ["", "invalid_action_parameters"]


def test_a_reading_outlasts_a_dropout_until_its_window_ends():
    run = supervised(steps=40, sensors={"sensors.lane_dropout": 0.6})
    seen = [k for k, step in enumerate(run) if step.observation.observation.lane]
    stale = [k for k in range(seen[0], 40) if k - max(s for s in seen if s <= k) >= 3]
    assert stale and stale == [k for k, why in enumerate(reasons(run)) if why == "stale_or_future_evidence"]


def test_a_supervisor_that_accepts_everything_changes_nothing():
    run = supervised(steps=20, valid_for=20)
    plain = beliefscope.run("blind-corner", steps=20, seed=112, particles=500)
    assert not run.vetoes and beliefscope.differences(run, plain) == []


def test_it_earns_its_place():
    sweep, dropouts = {"supervisor": [False, True]}, {"sensors.lane_dropout": 0.2, "sensors.miss": 0.3}
    dropouts["duck_controller"] = {"trigger_max_ego_distance": 0.24, "p_cross": 0.8}  # late and often
    found = beliefscope.evaluate(
        "blind-corner",
        "hasty",
        episodes=10,
        seed=500,
        steps=65,
        particles=500,
        sweep=sweep,
        overrides=dropouts,
    )
    alone, watched = (sum("collision" in e.reason for e in result.episodes) for result in found.results)
    assert alone >= 3 and watched <= 0.2 * alone
    assert found.results[1].measure("progress_m") >= 0.8 * found.results[0].measure("progress_m")


def test_a_prey_is_kept_from_walls_and_predators():
    options = {"agent": "prey_1", "episodes": 8, "steps": 40, "sweep": {"supervisor": [False, True]}}
    alone, watched = beliefscope.evaluate("predator-prey", "random", **options).results
    assert watched.measure("episode_length") > alone.measure("episode_length")
    run = beliefscope.run("predator-prey", policy=lambda _: "left", steps=12, supervise=True)
    assert reasons(run)[-1] == "action_infeasible" and run.last.action_name == "stay"


def test_what_if_finds_the_step_at_which_a_new_run_parts(corner):
    before, changes = corner.path.read_bytes(), beliefscope.what_if(corner, threshold=0, margin=0)
    first, lax = changes[0].step, supervised("hasty", 70, threshold=0, margin=0)
    assert beliefscope.differences(corner, lax)[0].step == first + 1
    branched = beliefscope.branch(corner, first, supervisor={"threshold": 0, "margin": 0})
    assert beliefscope.differences(branched, lax) == []
    assert beliefscope.history(branched)[:first] == beliefscope.history(corner)[:first]
    assert beliefscope.what_if(corner) == []
    assert len(beliefscope.what_if(corner, delay=5)) == 70 - len(corner.vetoes)
    assert corner.path.read_bytes() == before
    with pytest.raises(InputError, match="threshold"):
        beliefscope.what_if(corner, threshold=95)


def test_a_branch_keeps_the_recorded_rulings_of_a_policy_that_failed():
    def flaky(percept):
        return 1 / 0 if percept.step == 1 else "slow_straight"

    run = supervised(flaky, 6, budget=4)
    assert beliefscope.history(beliefscope.branch(run, 3, policy=flaky)) == beliefscope.history(run)


def test_a_branch_that_is_run_again_with_other_settings_is_judged_afresh(corner):
    branched = beliefscope.branch(corner, 30)
    assert beliefscope.history(beliefscope.run(branched.path)) == beliefscope.history(branched)
    assert (
        reasons(beliefscope.run(branched.path, overrides={"supervisor.budget": 5}))[5] == "budget_exhausted"
    )


def test_reevaluation_asks_again_and_links(corner):
    step = next(k for k, why in enumerate(reasons(corner)) if why == "insufficient_support_or_margin")
    old = corner.ruling(step)
    same = beliefscope.reevaluate(corner, step, lambda _: old.proposal.action)
    braked = beliefscope.reevaluate(corner, step, lambda _: "brake")
    assert (same.reason, same.reevaluates, same.charged, same.executed) == (old.reason, step, 1, "")
    assert not braked.vetoed and corner.ruling(step) == old


def test_each_veto_is_on_the_timeline_and_explained_in_the_view(corner, tmp_path):
    marks = [each for each in moments([corner]) if each.label.startswith("vetoed")]
    covered = [k for k, time in enumerate(corner.times) if any(m.start <= time <= m.end for m in marks)]
    assert covered == [k for k, why in enumerate(reasons(corner)) if why] != []
    ruling = corner.ruling(covered[0])
    text = beliefscope.export(corner, tmp_path / "a.svg", step=covered[0], views=["supervisor"]).read_text(
        "utf-8"
    )
    assert "Vetoed" in text and ruling.why[1:] in text and f"{ruling.support:.3f}" in text


def test_moving_the_threshold_in_the_window_marks_changes_and_offers_a_branch(start, corner):
    user = start(corner)
    panel, changes = user.window.what_if, beliefscope.what_if(corner, threshold=0)
    handle = panel.slider.rect().center()
    handle.setX(round(corner.ruling(0).rules.threshold * (panel.slider.width() - 14)) + 7)
    user.drag(panel.slider, handle, handle - type(handle)(2 * panel.slider.width(), 0))
    marked = [each.start for each in user.viewer.moments if each.label == "would be accepted"]
    assert marked == [corner.times[each.step] for each in changes] != []
    assert "trajectory is unknown" in panel.verdict.text()
    user.click(panel.branch)
    user.settle()
    assert beliefscope.differences(*user.viewer.runs)[0].step == changes[0].step + 1


@needs_demo
def test_pollards_records_import_and_judge_the_same(tmp_path):
    theirs = [json.loads(line)["policy"] for line in DEMO.read_text("utf-8").splitlines()]
    run = beliefscope.import_files(DEMO, tmp_path / "demo.mcap")
    assert [(r.disposition, r.reason) for r in beliefscope.history(run)] == [
        (each["disposition"], each["reason"]) for each in theirs
    ]
    assert [change.step for change in beliefscope.what_if(run, threshold=0.95)] == [0]
    assert "The evidence conflicts" in beliefscope.export(run, tmp_path / "a.svg", step=1).read_text("utf-8")


def test_a_line_that_is_no_record_is_named(tmp_path):
    (tmp_path / "log.jsonl").write_text('\n{"schema_version": "1"}\n')
    with pytest.raises(InputError, match=r"line 2.*'request'"):
        beliefscope.import_files(tmp_path / "log.jsonl", tmp_path / "a.mcap")
