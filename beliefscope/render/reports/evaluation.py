"""The figure of an evaluation."""

from typing import TYPE_CHECKING, Any

import numpy as np

from beliefscope.render.charts import round_ticks
from beliefscope.render.pane import BODY, PAD, SMALL, card
from beliefscope.render.reports import titled_page
from beliefscope.render.scene import Box, Dots, Layer, Lines, Mark, Scene, Text
from beliefscope.render.style import Style, faded

if TYPE_CHECKING:
    from beliefscope.episodes.evaluation import Evaluation


def evaluation_figure(evaluation: "Evaluation", style: Style) -> Scene:
    """A row for each result: its episodes' returns, their mean with its interval, and how they ended."""
    theme, results = style.theme, evaluation.results
    note = (
        f"{len(evaluation.seeds):,} episodes each, on the same seeds. A dot is an episode; "
        "a bar is the mean's 95% interval."
    )
    heading, box = titled_page(style, f"Returns on {evaluation.name}", note)
    labels = [style.shorten(evaluation.label(result), 0.24 * box.w, BODY) for result in results]
    left = box.x + 2 * PAD + max(style.width(label, BODY) for label in labels)
    plot = Box(left + 10, box.y + PAD, box.right - 320 - left, box.h - PAD - 44)
    shown = np.concatenate([[*r.returns, *(r.describe()["return_interval"] or ())] for r in results])
    margin = 0.5 * (np.ptp(shown) < 1e-9)
    low, high = shown.min() - margin, shown.max() + margin

    def across(value: Any) -> Any:
        return plot.x + plot.w * (value - low) / (high - low)

    marks: list[Mark] = [card(box, style)]
    for value, text in round_ticks(low, high, 4):
        marks += [
            Lines([(across(value), plot.y), (across(value), plot.bottom)], theme.rule),
            Text((across(value), plot.bottom + 18), text, theme.soft_ink, SMALL, 0.5),
        ]
    for n, (result, label, row) in enumerate(
        zip(results, labels, plot.grid(1, len(results), 0), strict=True)
    ):
        facts = result.describe()
        y = row.centre[1]
        hue = theme.runs[n % evaluation.policies % len(theme.runs)]
        scatter = y + min(60, 0.6 * row.h) * (np.arange(len(result.returns)) * 0.618 % 1 - 0.5)
        marks.append(Dots(np.transpose([across(result.returns), scatter]), faded(hue, 0.55), 4, "episodes"))
        if interval := facts["return_interval"]:
            marks.append(Lines([(across(end), y) for end in interval], theme.ink, 4, name="interval"))
        marks += [
            Dots((across(facts["mean_return"]), y), color, radius)
            for color, radius in ((theme.card, 9), (theme.ink, 7))
        ]
        size, success = min(BODY, 0.4 * row.h), facts.get("success")
        mean = f"{facts['mean_return']:,.1f}".replace("-", "−") + (
            "" if success is None else f",  {success:.0%} succeed"
        )
        endings = ", ".join(
            f"{count} {reason.replace('_', ' ')}" for reason, count in facts["termination_counts"].items()
        )
        marks += [
            Text((box.x + PAD, y), label, theme.ink, min(BODY, 0.8 * row.h)),
            Text((plot.right + 28, y - 0.6 * size), mean, theme.ink, size, bold=True),
            Text(
                (plot.right + 28, y + 0.6 * size),
                style.shorten(endings, 270, 0.9 * size),
                theme.soft_ink,
                0.9 * size,
            ),
        ]
    return Scene((heading, Layer(box, tuple(marks))))
