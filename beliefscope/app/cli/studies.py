"""The commands that play many episodes."""

import json
import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from beliefscope.app.cli.interrupts import INTERRUPTED
from beliefscope.app.cli.options import (
    Cluster,
    Force,
    Json,
    Source,
    Theme,
    from_yaml,
    option,
    pairs,
    progress_bar,
    simulating,
)

FigureFile = Annotated[Path | None, option("--output", "-o", help="Draw the figure: .png, .svg or .pdf.")]


@simulating()
def calibrate(
    sources: Annotated[
        list[str],
        typer.Argument(
            help="A scenario, or recordings to score as they are.", metavar="SOURCE", show_default=False
        ),
    ],
    episodes: Annotated[
        int | None, option(help="How many to simulate, from --seed on; by default 50.")
    ] = None,
    output: FigureFile = None,
    theme: Theme = None,
    cluster: Cluster = None,
    force: Force = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Check that a belief's regions hold the truth as often as they claim to."""
    from beliefscope.app.cli import report
    from beliefscope.episodes.calibration import calibrate
    from beliefscope.render.export import Figure
    from beliefscope.render.reports.calibration import calibration_figure

    figure = output and Figure(output, theme or "dark", force)
    with redirect_stdout(sys.stderr), progress_bar("Calibrating") as progress:
        result = calibrate(sources, episodes=episodes, cluster=cluster, progress=progress, **options)
    print(json.dumps(result.describe(), indent=2) if as_json else report.calibration(result))
    _draw(figure, partial(calibration_figure, result), output)


@simulating()
def evaluate(
    source: Source,
    policy: Annotated[
        list[str] | None,
        option(
            help="A built-in policy or planner, a weights file, or module:callable. Repeat it to compare.",
            metavar="POLICY",
        ),
    ] = None,
    episodes: Annotated[
        int | None, option(help="By default as the scenario's evaluation section says, or 30.")
    ] = None,
    sweep: Annotated[
        str | None, option(metavar="SECTION.KEY=A,B,C", help="Repeat it over a setting.")
    ] = None,
    output: FigureFile = None,
    failures: Annotated[
        Path | None, option(metavar="FOLDER", help="Record the episodes that did not succeed.")
    ] = None,
    theme: Theme = None,
    cluster: Cluster = None,
    force: Force = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Play policies on the same seeds, and compare how they do and what they cost."""
    from beliefscope.app.cli import report
    from beliefscope.episodes.evaluation import evaluate
    from beliefscope.render.export import Figure
    from beliefscope.render.reports.evaluation import evaluation_figure

    figure = output and Figure(output, theme or "dark", force)
    swept = {
        key: from_yaml(f"--sweep {sweep}", f"[{text}]")
        for key, text in pairs("--sweep", [sweep] if sweep else [], "section.key=a,b,c")
    }
    with redirect_stdout(sys.stderr), progress_bar("Evaluating") as progress:
        result = evaluate(
            source,
            policy,
            episodes=episodes,
            sweep=swept,
            failures=failures,
            cluster=cluster,
            force=force,
            progress=progress,
            **options,
        )
    print(json.dumps(result.describe(), indent=2) if as_json else report.evaluation(result))
    _draw(figure, partial(evaluation_figure, result), output)


@simulating("agent", "seed", "overrides")
def train(
    source: Source,
    output: Annotated[
        Path, option("--output", "-o", help="A .npy file for a driving table; otherwise .npz.")
    ],
    learner: Annotated[
        str | None,
        option(help="Driving: q_learning, sarsa, dqn, a2c, sac, td3. Grid: iql, cql, mixed, dqn, a2c."),
    ] = None,
    episodes: Annotated[int | None, option(help="By default as the scenario says.")] = None,
    total_steps: Annotated[int | None, option(help="For a neural learner.")] = None,
    teacher: Annotated[
        bool | None, option("--teacher/--no-teacher", help="Whether a driving table is taught at first.")
    ] = None,
    curve: Annotated[Path | None, option(help="Draw the learning curve: .png, .svg or .pdf.")] = None,
    theme: Theme = None,
    force: Force = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Learn a policy, which --policy then loads."""
    from beliefscope.app.cli import report
    from beliefscope.learning.training import train
    from beliefscope.render.export import Figure
    from beliefscope.render.reports.training import training_figure

    figure = curve and Figure(curve, theme or "dark", force)
    with progress_bar("Training") as progress:
        result = train(
            source,
            output,
            learner=learner,
            episodes=episodes,
            total_steps=total_steps,
            teacher=teacher,
            force=force,
            progress=progress,
            **options,
        )
    print(
        json.dumps({"policy": str(output), **result.describe()}, indent=2)
        if as_json
        else report.training(result, output)
    )
    _draw(figure, partial(training_figure, result), curve)


def _draw(figure: Any, build: Any, path: Path | None) -> None:
    if figure:
        figure.write(build)
        print(f"Wrote {path}", file=sys.stderr)


@simulating()
def fuzz(
    source: Annotated[
        str,
        typer.Argument(
            help="A scenario, or a folder from fuzz whose pool to test again.",
            metavar="SOURCE",
            show_default=False,
        ),
    ],
    output: Annotated[Path, option("--output", "-o", help="The folder to write.")],
    pool: Annotated[int | None, option(help="How many states to test; by default 200.")] = None,
    seconds: Annotated[
        float | None, option(help="A time limit. The result then depends on the machine.")
    ] = None,
    oracle: Annotated[
        list[str] | None,
        option(help="lookahead (the default), planner, improve, undo or rival. Repeatable.", metavar="NAME"),
    ] = None,
    depth: Annotated[int | None, option(help="Of the lookahead; by default 2.")] = None,
    hold: Annotated[int | None, option(help="Steps for which each of its actions is held.")] = None,
    horizon: Annotated[int | None, option(help="Steps over which runs are compared.")] = None,
    quantitative: Annotated[
        bool | None, option("--quantitative/--no-quantitative", help="Whether to look for lost return too.")
    ] = None,
    tolerance: Annotated[float | None, option(help="The lost return that counts as a bug.")] = None,
    bias: Annotated[str | None, option(help="Of the walks: uniform, return or error.")] = None,
    novelty: Annotated[
        int | None, option(help="Facts in a new combination; by default 2. 0 admits all.")
    ] = None,
    walk: Annotated[int | None, option(help="The longest walk; by default 5.")] = None,
    cluster: Cluster = None,
    force: Force = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Find where a policy fails, show that it was avoidable, and say whose fault it was."""
    from beliefscope.app.cli import report
    from beliefscope.fuzzing.campaign import fuzz

    options |= {
        "pool": pool,
        "seconds": seconds,
        "oracles": oracle or None,
        "depth": depth,
        "hold": hold,
        "horizon": horizon,
        "quantitative": quantitative,
        "tolerance": tolerance,
        "bias": bias,
        "novelty": novelty,
        "walk": walk,
    }
    with redirect_stdout(sys.stderr), progress_bar("Fuzzing") as progress:
        found = fuzz(source, output, cluster=cluster, force=force, progress=progress, **options)
    print(json.dumps(found.describe(), indent=2) if as_json else report.survey(found))
    if found.found.stopped == "interrupted":
        raise typer.Exit(INTERRUPTED)
