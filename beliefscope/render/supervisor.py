"""The supervisor's view: its verdict, each action's support against the threshold, and each reading's age."""

from beliefscope.agents.supervision.records import Proposal, Ruling
from beliefscope.episodes.contexts import DecisionContext
from beliefscope.render.pane import BODY, pane, well
from beliefscope.render.scene import Aim, Box, Color, Dots, Layer, Lines, Mark, Scene, Text, text_last
from beliefscope.render.style import Style, mix

MAX_ROWS = 10  # of actions, and of readings


def _plain(name: str) -> str:
    return name.replace("_", " ")


def supervisor_view(context: DecisionContext, box: Box, style: Style, aim: Aim | None = None) -> Scene:
    theme, ruling = style.theme, context.ruling
    frame = pane(box, style, "Supervisor", "on the next action", theme.duck, footer=False)
    body, proposal = frame.body.inset(max(2, (frame.body.w - 760) / 2), 0), ruling.proposal
    actions = min(MAX_ROWS, len(proposal.scores)) + 3 if proposal else 0
    count = 5 + actions + min(MAX_ROWS, len(ruling.request.readings))
    rows = body._replace(h=min(body.h, 38 * count)).grid(1, count, 0)
    size = min(BODY, 0.74 * rows[0].h, body.w / 25)
    marks = _verdict(ruling, rows[:3], size, style)
    marks += _scores(ruling, proposal, rows[4 : 3 + actions], size, style) if proposal else []
    marks += _readings(ruling, rows[4 + actions :], size, style)
    return Scene((frame.card,), (Layer(frame.body, text_last(marks)),))


def _left(
    row: Box,
    text: str,
    color: Color,
    size: float,
    style: Style,
    share: float = 1,
    bold: bool = False,
) -> Text:
    return Text(
        (row.x, row.centre[1]),
        style.shorten(text, share * row.w / (1 + 0.08 * bold), size),
        color,
        size,
        bold=bold,
    )


def _track(row: Box) -> Box:
    return Box(row.x + 0.4 * row.w, row.centre[1] - 0.17 * row.h, 0.38 * row.w, 0.34 * row.h)


def _verdict(ruling: Ruling, rows: list[Box], size: float, style: Style) -> list[Mark]:
    theme, proposed = style.theme, _plain(ruling.proposal.action or "") if ruling.proposal else ""
    given = ruling.proposal.parameters if ruling.proposal else {}
    proposed += "".join(f", {_plain(name)} {value:.3g}" for name, value in given.items())
    headline = f"{'Vetoed' if ruling.vetoed else 'Accepted'} {proposed}" if proposed else "No proposal"
    done = f"executed: {_plain(ruling.executed) or 'nothing'}"
    spent = f"requests: {ruling.spent:,}" + ("" if ruling.budget is None else f" of {ruling.budget:,}")
    return [
        _left(rows[0], headline, theme.stop if ruling.vetoed else theme.ink, 1.2 * size, style, bold=True),
        _left(rows[1], ruling.why[:1].upper() + ruling.why[1:], theme.ink, size, style),
        _left(rows[2], f"{done}  ·  {spent}", theme.soft_ink, size, style),
    ]


def _scores(ruling: Ruling, proposal: Proposal, rows: list[Box], size: float, style: Style) -> list[Mark]:
    theme, rules, track = style.theme, ruling.rules, _track(rows[0])
    x = track.x + rules.threshold * track.w
    marks: list[Mark] = [
        _left(rows[0], "action", theme.soft_ink, size, style, 0.38),
        Text(
            (min(max(x, track.x + 3 * size), track.right - 3 * size), rows[0].centre[1]),
            f"threshold {rules.threshold:g}",
            theme.ink,
            size,
            0.5,
        ),
        Text((rows[0].right - 1, rows[0].centre[1]), "support", theme.soft_ink, size, 1),
    ]
    shown = sorted(proposal.scores, key=lambda name: name != proposal.action)[:MAX_ROWS]
    for name, row in zip((name for name in proposal.scores if name in shown), rows[1:], strict=False):
        track, score, own = _track(row), proposal.scores[name], name == proposal.action
        hue = (theme.stop if ruling.vetoed else theme.belief) if own else theme.thing
        ink = theme.ink if own else theme.soft_ink
        marks += [well(track, theme.well), *[well(track._replace(w=score * track.w), hue)] * (score > 0.005)]
        marks += [
            _left(
                row,
                _plain(name) + " (infeasible)" * (name in ruling.request.infeasible),
                ink,
                size,
                style,
                0.38,
                own,
            ),
            Text((row.right - 1, row.centre[1]), f"{score:.3f}", ink, size, 1, name="support"),
        ]
        if proposal.rivals is not None and (rival := proposal.rival(name)) and rival[1] > 0:
            marks += [
                Dots((track.x + rival[1] * track.w, row.centre[1]), color, r * size)
                for color, r in ((theme.card, 0.32), (theme.duck, 0.22))
            ]
    marks.append(Lines([(x, rows[1].y), (x, rows[-1].y)], theme.ink, 1.5, name="threshold"))
    if proposal.action in proposal.scores and (rival := proposal.rival(proposal.action)):
        lead = f"{proposal.scores[proposal.action] - rival[1]:.2f}".replace("-", "−")
        against = f", over “{_plain(rival[0])}”" * (rival[1] > 0)
        key = proposal.rivals is not None and rival[1] > 0
        marks += [Dots((rows[-1].x + 0.3 * size, rows[-1].centre[1]), theme.duck, 0.22 * size)] * key
        marks.append(
            _left(
                rows[-1].inset(0.9 * size * key, 0),
                f"margin {lead}, needs {rules.margin:g}{against}",
                theme.soft_ink,
                0.9 * size,
                style,
            )
        )
    return marks


def _readings(ruling: Ruling, rows: list[Box], size: float, style: Style) -> list[Mark]:
    theme = style.theme
    marks: list[Mark] = [
        _left(rows[0], "reading", theme.soft_ink, size, style, 0.38),
        Text((_track(rows[0]).centre[0], rows[0].centre[1]), "validity used", theme.soft_ink, size, 0.5),
        Text((rows[0].right - 1, rows[0].centre[1]), "age", theme.soft_ink, size, 1),
    ]
    for reading, row in zip(ruling.request.readings, rows[1:], strict=False):
        track, age = _track(row), ruling.time - reading.since
        used, good = age / (reading.until - reading.since), reading.since <= ruling.time < reading.until
        value = (
            "unknown"
            if reading.value is None
            else f"{reading.value:.2f}".removesuffix(".00").replace("-", "−")
        )
        name = _plain(reading.feature.removesuffix(f"_{reading.unit}").removesuffix("_pct"))
        unit = reading.unit * (reading.value is not None and reading.unit not in ("bool", "cell", "agents"))
        ink = theme.ink if good and reading.value is not None else theme.stop
        marks += [well(track, mix(theme.well, theme.observation, 0.15))]
        marks += [
            well(track._replace(w=min(1, used) * track.w), theme.observation if good else theme.stop)
        ] * (used > 0.005)
        marks += [
            _left(row, f"{name} {value} {unit}", ink, size, style, 0.39),
            Text((row.right - 1, row.centre[1]), f"{age:.1f} s".replace("-", "−"), ink, size, 1, name="age"),
        ]
    return marks
