"""The timeline and the panes, in the real window on a private X server."""

import os
import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QLabel
from user import LEFT, needs_xvfb

from beliefscope.app.viewer.preferences import Preferences
from beliefscope.render.layout import Layout

pytestmark = needs_xvfb
TRUTH, OBSERVATION, BELIEF, CHARTS = range(4)


def test_it_shows_the_exported_picture_through_seeking_and_resizing(start, lost):
    user = start(lost)
    user.expect_picture(lost, 0)
    user.press(*["Right"] * 12)
    user.expect_picture(lost, 2.4)
    for size in (1001, 655), (1243, 702):
        user.window.resize(*size)
        user.expect_picture(lost, 2.4)


def test_hovering_reads_values_and_clicking_inspects(start, village):
    user = start(village)
    user.press("Shift+Right")
    step = village[user.playhead.step]
    x, z = step.latent.truth.position
    user.hover(user.place(TRUTH, (x, z)))
    shown = [float(user.sees(axis)[0].text.split()[0]) for axis in "xz"]
    assert shown == pytest.approx([x, z], abs=0.01)

    user.click(user.canvas, user.place(TRUTH, (x, z)))
    assert user.window.step.sections["Robot"]["x"] == f"{x:.3f} m" and user.sees("picked")
    user.press("End")
    assert user.window.step.sections["Robot"]["x"] == f"{village[-1].latent.truth.pose.x:.3f} m"

    cloud = village[-1].belief.belief.particles
    lonely = np.hypot(*(cloud["position"] - cloud["position"].mean(axis=0)).T).argmax()
    user.wheel(user.place(BELIEF, cloud["position"][lonely]), 18)
    user.wheel(user.place(BELIEF, cloud["position"][lonely]), 4)
    user.click(user.canvas, user.place(BELIEF, cloud["position"][lonely]))
    assert (
        user.window.step.sections[f"Particle {lonely + 1:,} of 1,000"]["weight"]
        == f"{cloud['weight'][lonely]:.3g}"
    )
    user.press("Left")  # it is another cloud there
    assert not user.sees("picked")


@pytest.mark.parametrize("factor", ["1.5", "2"])
def test_both_hold_on_a_dense_screen(factor):
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        __file__,
        "-k",
        "resizing or hovering",
    ]
    result = subprocess.run(
        command, env={**os.environ, "QT_SCALE_FACTOR": factor}, capture_output=True, text=True
    )
    assert "2 passed" in result.stdout, result.stdout


def test_buttons_and_keys_play_pause_and_step(start, lost):
    user = start(lost)
    transport, playhead = user.window.transport, user.playhead
    user.click(transport.buttons["forward"])
    user.press("Right", "Right")
    user.click(transport.buttons["back"])
    assert (playhead.step, transport.clock.text()) == (2, "0.4 / 12.0 s")

    user.press("Space")
    user.until(lambda: playhead.step >= 4)
    user.click(transport.buttons["play"])
    paused = playhead.time
    user.qtbot.wait(100)
    user.expect_picture(lost, paused)

    user.press("End", "+", "+")
    assert (playhead.step, transport.speed.currentText()) == (60, "4×")
    user.press("Space")
    user.viewer.advance(0.1)
    assert playhead.playing and playhead.time == pytest.approx(0.4)


def test_the_timeline_seeks_and_a_range_on_it_loops(start, lost):
    user = start(lost)
    bar, playhead = user.window.transport.timeline, user.playhead

    def at(time):
        return QPoint(round(bar.x_of(time)), bar.height() - 8)

    user.drag(bar, at(1), at(6))
    user.expect_picture(lost, 6)
    user.drag(bar, at(4), at(2), Qt.KeyboardModifier.ShiftModifier)
    assert playhead.range == (10, 20) and user.window.transport.buttons["loop"].isChecked()
    user.press("Space")
    times = [user.viewer.advance(0.13) or playhead.time for _ in range(60)]
    assert 2 <= min(times) < 2.2 and 3.8 < max(times) <= 4 and playhead.playing
    user.press("Space", "X", "Home", "Right", "I", "Right", "Right", "O")
    assert playhead.range == (1, 3)


def test_event_marks_are_visited_in_order(start, village):
    user, visited = start(village), []
    for _ in range(3):
        user.press("Shift+Right")
        visited.append((user.playhead.step, user.window.status.text().split(": ")[-1]))
    stop = next(step for step, name in village.events if name == "full_stop")
    crossing = np.flatnonzero(village.columns["ducks_crossing"])[0]
    assert visited == [
        (stop, "full stop"),
        (crossing, "duck crossing"),
        (crossing, "There is no later event."),
    ]
    user.click(user.window.transport.buttons["earlier"])
    assert user.playhead.step == stop
    bar = user.window.transport.timeline
    user.click(bar, QPoint(round(bar.x_of(crossing * 0.2)) - 4, 8))
    assert user.playhead.step == crossing


def test_any_quantity_can_be_charted_and_a_chart_seeks(start, village):
    user = start(village)
    user.choose("View", "Charts", "Lane offset")
    assert np.array_equal(user.sees("d")[0].points[:-1, 1, 1], village.columns["d"][1:])
    at = user.place(CHARTS, (15, 1), "plot")
    user.click(user.canvas, at)
    assert user.playhead.step == 75 and len(user.sees("cursor")) == 4
    user.hover(at)
    assert float(user.sees("Speed command (m/s)")[0].text) == pytest.approx(village.columns["v_command"][75])
    row, panel = village[75].row, user.window.step.sections
    assert panel["Decision 75"]["action taken"] == row.action_name.replace("_", " ")
    assert float(panel["Reward"]["progress"]) == pytest.approx(row.reward_terms["progress"], abs=5e-4)
    assert float(panel["Observation"]["distance"][:-2]) == pytest.approx(
        village[75].observation.observation.distance, abs=5e-4
    )


def test_panes_are_chosen_maximised_and_stripped(start, lost):
    user = start(lost)
    user.hover(user.place(OBSERVATION, (0, 0)))
    user.click(user.canvas.bar.choose)
    user.choose("Chase")
    user.choose("View", "Add Pane", "Camera")
    views = ("truth", "chase", "belief", "charts", "camera")
    user.expect_picture(lost, 0, Layout(views))

    QTest.mouseDClick(user.canvas, LEFT, pos=user.place(BELIEF, (0.9, 0.9)))
    assert user.sees("true pose") and user.sees("density") and not user.sees("cursor")
    user.choose("View", "Layers", "Density")
    assert not user.sees("density")
    user.expect_picture(lost, 0, Layout(views, hidden=frozenset({"density"}), only=BELIEF))
    user.press("M")
    assert user.sees("cursor")


def test_cameras_pan_zoom_link_and_follow(start, lost):
    user, spot = start(lost), (0.5, 1.2)
    whole, zoom, before = user.layer(BELIEF).camera, user.layer(TRUTH).camera.sx, user.place(TRUTH, spot)
    user.wheel(before, 3)
    assert user.layer(TRUTH).camera.sx == pytest.approx(zoom * 1.25**3)
    user.drag(user.canvas, before, before + QPoint(40, -30))
    assert (user.place(TRUTH, spot) - before - QPoint(40, -30)).manhattanLength() <= 2
    assert user.layer(BELIEF).camera == whole

    def centre(pane):
        return pytest.approx(user.layer(pane).camera.sees(user.layer(pane).box).centre)

    user.press("F", *["Right"] * 3)
    truth, mode = lost[3].latent.truth.position, lost[3].belief.belief.summary.modes[0].position
    assert truth == centre(TRUTH) and mode == centre(BELIEF) and mode != centre(TRUTH)
    user.press("K")
    assert truth == centre(BELIEF) and user.viewer.layout.aim(BELIEF) == user.viewer.layout.aim(TRUTH)
    user.press("R")
    user.expect_picture(lost, 0.6)


def test_an_agent_on_the_grid_is_inspected_and_its_belief_read(start):
    user = start("pack-hunt", steps=3)
    cell = user.run[0].latent.truth.cells["prey_2"]
    user.click(user.canvas, user.place(TRUTH, cell))
    assert user.window.step.sections["prey_2"]["cell"] == "{}, {}".format(*cell)
    user.hover(user.place(BELIEF, cell))
    chance = user.run[0].belief.belief.grids["prey_2"][cell[::-1]]
    assert f"{100 * chance:.3g}%" in [mark.text for mark in user.sees("prey_2") if hasattr(mark, "text")]


def test_layout_and_theme_persist_and_a_damaged_file_of_them_is_ignored(start, short):
    user = start(short)
    user.choose("View", "Theme", "Light")
    user.choose("View", "Add Pane", "Features")
    user.press("P")
    user.window.close()
    again = start(short)
    assert again.viewer.theme == "light" and again.window.panels.isHidden()
    again.expect_picture(short, 0, Layout(("truth", "observation", "belief", "charts", "features")))
    Preferences.path().write_text('{"layouts": [')
    assert start(short).viewer.layout == Layout()


def test_help_lists_every_shortcut_and_none_is_taken_twice(start, short):
    user = start(short)
    keys = [
        key.toString()
        for each in user.window.menu_actions().values()
        for a in each
        for key in a.shortcuts()[:1]
    ]
    user.press("F1")
    listed = "".join(label.text() for label in user.window.findChild(QDialog).findChildren(QLabel))
    assert len(set(keys)) == len(keys) > 25 and all(f">{key}<" in listed for key in keys)


def test_a_finding_is_a_mark_that_explains_itself(start, lost):
    user, (split,) = start(lost), lost.findings
    user.press("End", "Shift+Left", "Shift+Left")
    assert user.playhead.step == split.start and split.sentence in user.window.status.text()
    assert user.window.finding.text() == f"{split.sentence} {split.evidence}"
    user.press("End")
    assert not user.window.finding.isVisible()
