"""The overview of a fuzzing run: the pool and the bugs on the map, and the groups in a list."""

from functools import lru_cache

import numpy as np

from beliefscope.fuzzing.records import Bug, Survey
from beliefscope.render.pane import BODY, SMALL, Key, pane, swatch
from beliefscope.render.reports import titled_page
from beliefscope.render.scene import Box, Color, Dots, Layer, Mark, Scene, Text, fit, text_last
from beliefscope.render.style import Style, Theme, faded
from beliefscope.worlds import part

ROW = 58


def _hue(bug: Bug, theme: Theme) -> Color:
    return theme.stop if bug.failure else theme.duck


def evidence(bug: Bug) -> str:
    gain = "" if bug.failure else f", saving {bug.witness_return - bug.policy_return:.3g}"
    return f"{bug.label}{gain}; the runs part at step {bug.parts_at}"


@lru_cache(maxsize=2)
def survey_scene(survey: Survey, style: Style) -> Scene:
    """Each group's number, on the map and in the list, is a mark named `group`."""
    theme, pool, world = style.theme, survey.pool, part("render", survey.pool.world)
    note = f"{pool.fed.capitalize()}. Bugs: {survey.verdict}."
    heading, page = titled_page(style, f"{pool.policy} on {pool.name}", note)
    split = 0.6 * page.w
    left = pane(
        page._replace(w=split - 6), style, "Pool", "the states that were tried", theme.belief, footer=False
    )
    right = pane(
        Box(page.x + split + 6, page.y, page.w - split - 6, page.h),
        style,
        "Bugs",
        "by group",
        theme.stop,
        footer=False,
    )
    area = left.body._replace(h=left.body.h - 34)
    camera = fit(world.extent(pool.scenario.map), area.inset(12, 12))
    dots: list[Mark] = [
        Dots(np.reshape([e.at for e in pool.entries], (-1, 2)), faded(theme.soft_ink, 0.7), 3, "pool")
    ]
    dots += [Dots(bug.at, _hue(bug, theme), 4.5, "bug") for bug in reversed(survey.bugs)]
    marks: list[Mark] = []
    taken: list[tuple[float, float]] = []
    listed = survey.examples[: max(1, int((right.body.h - 24) / ROW))]
    for n, bug in enumerate(listed):
        x, y = camera(*bug.at)
        while any(abs(x - u) < 26 and abs(y - v) < 26 for u, v in taken):
            x += 26
        taken.append((x, y))
        row = right.body.x + 44, right.body.y + ROW * n + 18
        for at in (x, y), (row[0] - 28, row[1] + 10):
            marks += [
                Dots(at, theme.card, 15),
                Dots(at, _hue(bug, theme), 13),
                Text(at, str(n + 1), theme.page, SMALL, 0.5, True, name="group"),
            ]
        count = f"{survey.sizes[bug.group]:,} state{'s' * (survey.sizes[bug.group] > 1)}; {evidence(bug)}"
        marks += [
            Text(row, style.shorten(bug.group.capitalize(), right.body.w - 48, BODY), theme.ink, BODY),
            Text(
                (row[0], row[1] + 22), style.shorten(count, right.body.w - 48, SMALL), theme.soft_ink, SMALL
            ),
        ]
    if (left_out := len(survey.sizes) - len(listed)) or not survey.bugs:
        at = right.body.x + 4, right.body.y + ROW * len(listed) + 12
        marks.append(Text(at, f"and {left_out} more" if left_out else "None found", theme.soft_ink, BODY))
    x, y = area.x, area.bottom + 20
    for key in (
        Key("dot", theme.soft_ink, "a state"),
        Key("dot", theme.duck, "return was lost from here"),
        Key("dot", theme.stop, "it failed here"),
    ):
        marks += [*swatch(key.swatch, key.color, x, y), Text((x + 24, y), key.label, theme.soft_ink, SMALL)]
        x += 48 + style.width(key.label, SMALL)
    ground = world.beneath_search(pool.scenario, area, camera, style)
    return Scene(
        (
            heading,
            left.card,
            right.card,
            *ground,
            Layer(area, tuple(dots), camera),
            Layer(page, text_last(marks)),
        )
    )
