"""The line above the panes, and in a comparison the line that names each run."""

from collections.abc import Sequence
from functools import lru_cache

from beliefscope.episodes.comparison import LETTERS, differences, own_settings
from beliefscope.episodes.recording import Run
from beliefscope.render.pane import BODY, SMALL, TITLE, signed
from beliefscope.render.scene import Box, Dots, Layer, Scene, Text
from beliefscope.render.style import Style

DOT = "  ·  "
Readout = tuple[str, str, float]  # label, value, width


def about(run: Run) -> str:
    header, subject = run.header, run.scenario.settings.subject
    if not header.simulated:
        return header.origin
    who = "driven by hand" if header.by_hand else f"{header.policy} policy, fed from {header.policy_input}"
    origin = "" if header.origin == who else header.origin
    who += ", supervised" * bool(getattr(run.scenario.settings, "supervisor", None))
    return DOT.join(filter(None, (f"{subject}: " * bool(subject) + who, f"seed {header.seed}", origin)))


def _state(run: Run, time: float, blind: bool) -> list[Readout]:
    index = run.step_at(time)
    row, width = run[index].row, 50 + 22 * max(2, len(str(run.decisions)))
    if not run.decides:  # a log with no decisions in it
        return [("step", f"{index} / {run.decisions}", width)]
    if index < run.decisions:
        doing = "next action", run[index + 1].row.action_name
    else:
        doing = ("ended", row.reason) if run.complete else ("next action", "none")
    return [
        ("decision", f"{index} / {run.decisions}", width),
        (doing[0], doing[1].replace("_", " "), 186),
        ("return", "hidden" if blind else signed(row.total_reward, 1), 104),
    ]


def header(runs: Sequence[Run], time: float, box: Box, style: Style, blind: bool) -> Scene:
    readouts: list[Readout] = [
        ("time", f"{time:.2f} s", 84 + 12 * len(f"{max(run.duration for run in runs):.0f}"))
    ]
    if len(runs) == 1:
        readouts += _state(runs[0], time, blind)
    x = left = box.right - sum(width for _, _, width in readouts)
    layers = []
    for label, value, width in readouts:
        layers.append(_readout(label, value, Box(x, box.y, width, box.h), style))
        x += width
    name = " and ".join(dict.fromkeys(run.scenario.name for run in runs))
    note = about(runs[0]) if len(runs) == 1 else _parting(runs)
    return Scene((), (title(name, note, box._replace(w=left - box.x - 16), style), *layers))


def _parting(runs: Sequence[Run]) -> str:
    found = [f"{what} at decision {step}" for step, what in differences(*runs)]
    return (
        f"first difference{' among them' * (len(runs) > 2)}: {', then '.join(found)}"
        if found
        else "identical at every step"
    )


def run_line(runs: Sequence[Run], number: int, time: float, box: Box, style: Style) -> Layer:
    run = runs[number]
    notes = [
        [*about(each).split(DOT), *own] for each, own in zip(runs, own_settings(tuple(runs)), strict=True)
    ]
    telling = [part for part in notes[number] if not all(part in other for other in notes)]
    # Where room is short, what tells this run from the others stays longest.
    kept = telling or notes[number]
    note = DOT.join(notes[number]), *(DOT.join(kept[:count]) for count in range(len(kept), 0, -1))
    readouts = _state(run, time, False)
    state = [f"{label}{':' * (n == 1)} {value}" for n, (label, value, _) in enumerate(readouts[::-1][:2])][
        : (box.w > 420) + (box.w > 880)
    ]
    if run.step_at(time) == run.decisions:  # its panes stand still from here on, and must say why
        state[1:] = [
            f"{run.last.reason.replace('_', ' ') if run.complete else 'stopped'} at {run.duration:.1f} s"
        ]
    return _run_line(number, run.name, note, tuple(state), box, style)


@lru_cache(maxsize=32)
def _run_line(
    number: int, name: str, note: tuple[str, ...], texts: tuple[str, ...], box: Box, style: Style
) -> Layer:
    theme, (x, y) = style.theme, (box.x + 38, box.centre[1])
    state = [Text((box.right - 6 - 124 * n, y), text, theme.ink, BODY, 1) for n, text in enumerate(texts)]
    room = min([box.right, *(text.at[0] - style.width(text.text, BODY) - 16 for text in state)]) - x
    name = style.shorten(name, 0.8 * room, BODY, True)
    after = style.width(name, BODY, True) + 12
    marks = (
        Dots((box.x + 16, y), theme.runs[number], 13),
        Text((box.x + 16, y), LETTERS[number], theme.page, SMALL, 0.5, bold=True),
        Text((x, y), name, theme.ink, BODY, bold=True),
        Text((x + after, y), _fitting(note, room - after, style), theme.soft_ink, SMALL),
    )
    return Layer(box, (*marks, *state))


def _fitting(choices: tuple[str, ...], room: float, style: Style) -> str:
    return next((text for text in choices if style.width(text, SMALL) <= room), "")


@lru_cache(maxsize=8)
def title(name: str, note: str, box: Box, style: Style) -> Layer:
    x, room, theme = box.x + 4, box.w - 4, style.theme
    name_text = Text((x, box.y + 22), style.shorten(name, room, 30, True), theme.ink, 30, bold=True)
    return Layer(
        box, (name_text, Text((x, box.y + 53), style.shorten(note, room, BODY), theme.soft_ink, BODY))
    )


@lru_cache(maxsize=32)
def _readout(label: str, value: str, box: Box, style: Style) -> Layer:
    x, theme = box.x + 4, style.theme
    number = Text((x, box.y + 47), style.shorten(value, box.w - 6, TITLE), theme.ink, TITLE, name=label)
    return Layer(box, (Text((x, box.y + 19), label, theme.soft_ink, SMALL), number))
