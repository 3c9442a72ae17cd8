"""The commands that make, show and describe one run, or a few."""

import os
import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from beliefscope.app.cli.options import (
    SOURCE_HELP,
    SOURCES,
    Charts,
    Force,
    Hide,
    Json,
    Output,
    Overlay,
    Source,
    Theme,
    Views,
    check_recording_name,
    option,
    pairs,
    progress_bar,
    simulating,
)
from beliefscope.errors import InputError

LEAD_IN = 10  # steps of a bug's video before its runs part


@simulating()
def view(
    sources: Annotated[list[str] | None, SOURCES] = None,
    views: Views = None,
    charts: Charts = None,
    hide: Hide = None,
    overlay: Overlay = False,
    theme: Theme = None,
    **options: Any,
) -> None:
    """Open the window on recordings, or on scenarios as they are simulated; by default stop-and-duck."""
    from beliefscope.app.viewer import Viewer
    from beliefscope.app.window import show
    from beliefscope.sim.scenario import DEFAULT_SCENARIO

    sources = sources or [DEFAULT_SCENARIO]
    survey = _survey(sources, options)
    opened, viewer = [] if survey else _open(sources, options), Viewer(theme)
    viewer.panes.request(
        survey.pool.world if survey else opened[0].header.scenario.world, views, charts, hide, overlay
    )
    viewer.tracks.open(sources, options, ready=opened)
    show(viewer)


@simulating()
def run(
    source: Source,
    output: Output,
    all_particles: Annotated[
        bool, option("--all-particles", help="Keep whole clouds, not 10,000 of each.")
    ] = False,
    force: Force = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Simulate an episode and record it as MCAP."""
    from beliefscope.app.cli.report import show
    from beliefscope.episodes.episode import prepare

    check_recording_name(output)
    with redirect_stdout(sys.stderr):  # a user's policy may print
        recorded = _simulate(
            prepare(source, output=output, force=force, all_particles=all_particles, **options)
        )
    show({"recording": str(output), **recorded.describe()}, as_json)


@simulating()
def export(
    sources: Annotated[list[str], SOURCES],
    output: Annotated[
        Path, option("--output", "-o", help="A .mp4, .webm, .gif, .png, .svg, .pdf or .csv file.")
    ],
    views: Views = None,
    charts: Charts = None,
    hide: Hide = None,
    overlay: Overlay = False,
    size: Annotated[
        str | None, option(metavar="WxH", help="By default 1920x1080; for a GIF, 1280x720.")
    ] = None,
    fps: Annotated[float | None, option(help="By default 30; for a GIF, 15.")] = None,
    speed: Annotated[float, option(help="2 plays twice as fast as real time.")] = 1.0,
    step: Annotated[int | None, option(help="The decision that a still shows; by default the last.")] = None,
    start: Annotated[int | None, option(help="The decision at which a video starts.")] = None,
    end: Annotated[int | None, option(help="The decision at which it ends.")] = None,
    group: Annotated[
        int | None,
        option(help="For a folder from fuzz, which group's bug; by default 1, or in a still, the map."),
    ] = None,
    theme: Theme = None,
    force: Force = False,
    **options: Any,
) -> None:
    """Write a video, a still or a table. It needs no display."""
    from beliefscope.episodes.episode import Episode
    from beliefscope.render.export import Export, Figure
    from beliefscope.render.layout import DEFAULT_VIEWS, layout_of
    from beliefscope.render.reports.survey import survey_scene
    from beliefscope.worlds import part

    if survey := _survey(sources, options):
        still = Export(output).is_still
        if still and group is None:
            if step is not None or views or charts or hide or overlay:
                raise InputError(
                    "Without --group, a still shows the map of the bugs, which has no step or views."
                )
            Figure(output, theme or "dark", force, size or (1600, 900)).write(partial(survey_scene, survey))
            return print(f"Wrote {output}", file=sys.stderr)
        bug = survey.example(1 if group is None else group)
        sources, step = survey.paths(bug), bug.parts_at if still and step is None else step
        start = max(0, bug.parts_at - LEAD_IN) if start is None and not still else start
    elif group is not None:
        raise InputError("--group picks a bug from a folder that `beliefscope fuzz` wrote.")
    opened = _open(sources, options)
    worlds = [each.header.scenario.world for each in opened]
    layout = layout_of(
        worlds[0], DEFAULT_VIEWS if views is None else views, charts or (), hide or (), overlay
    )
    # On two cores, Mesa's own threads only wait for the encoder, unless there is 3D to draw.
    if (os.cpu_count() or 1) <= 2 and not set(layout.views) & set(part("render", worlds[0]).SOLID_VIEWS):
        os.environ.setdefault("LP_NUM_THREADS", "0")
    job = Export(output, layout, size, fps, speed, step, start, end, theme or "dark", force)
    job.check(worlds)
    recorded = [_simulate(each) if isinstance(each, Episode) else each for each in opened]
    with progress_bar("Exporting") as progress:
        job.write(recorded, progress)
    print(f"Wrote {output}", file=sys.stderr)


def info(
    source: Annotated[
        str | None, typer.Argument(help=SOURCE_HELP, metavar="SOURCE", show_default=False)
    ] = None,
    as_json: Json = False,
) -> None:
    """Describe a source. With none, list what is bundled and the OpenGL renderer."""
    from beliefscope.app.cli import report

    if source and (survey := _survey([source], {})):
        return report.show(survey.describe(), True) if as_json else print(report.survey(survey))
    report.show(report.installation() if source is None else report.source(source, in_full=as_json), as_json)


@simulating("seed", "particles", "overrides")
def import_(
    files: Annotated[
        list[Path],
        typer.Argument(
            help="CSV or TUM files, a Duckietown.jl or pollard-jev log, or an MRCLAM folder.",
            metavar="FILE",
            show_default=False,
        ),
    ],
    output: Output,
    column: Annotated[
        list[str] | None,
        option(
            metavar="ROLE=NAME", help="Name a column: time, x, y, heading, weight or log_weight. Repeatable."
        ),
    ] = None,
    angles: Annotated[str | None, option(help="deg or rad.")] = None,
    time_unit: Annotated[str | None, option(help="s, ms, us or ns.")] = None,
    map_name: Annotated[
        str | None, option("--map", help="A ROS map's YAML file; for a Duckietown.jl log, its map.")
    ] = None,
    solver: Annotated[str | None, option(help="With --seed, which episode of a Duckietown.jl log.")] = None,
    robot: Annotated[int | None, option(help="Which robot of an MRCLAM folder.")] = None,
    force: Force = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Make a recording from other programs' files: a trajectory as the truth, and particles as the belief."""
    from beliefscope.app.cli.report import show
    from beliefscope.episodes.logs.importing import import_files

    check_recording_name(output)
    columns = dict(pairs("--column", column, "role=name")) or None
    options |= {
        "columns": columns,
        "angles": angles,
        "time_unit": time_unit,
        "map": map_name,
        "solver": solver,
        "robot": robot,
    }
    with progress_bar("Importing") as progress:
        recorded = import_files(files, output, force=force, progress=progress, **options)
    show({"recording": str(output), **recorded.describe()}, as_json)


def _survey(sources: list[str], options: dict[str, Any]) -> Any:
    from beliefscope.fuzzing.records import Survey, is_survey

    if any(map(is_survey, sources)) and (options or len(sources) > 1):
        raise InputError("A folder from `beliefscope fuzz` is shown on its own, with no simulation options.")
    return Survey(sources[0]) if is_survey(sources[0]) else None


def _open(sources: list[str], options: dict[str, Any]) -> list[Any]:
    """A Run for each recording, and an Episode for each scenario."""
    from beliefscope.episodes.comparison import check_comparable
    from beliefscope.episodes.episode import prepare
    from beliefscope.episodes.recording import Run, is_recording

    if options and all(map(is_recording, sources)):
        flag = "--" + next(iter(options)).replace("overrides", "set").replace("_", "-")
        fix = f"To simulate it again: beliefscope run {sources[0]} {flag} ... -o new.mcap"
        raise InputError(f"{sources[0]}: a recording is shown as it happened, so {flag} cannot apply. {fix}")
    opened: list[Any] = [Run(each) if is_recording(each) else prepare(each, **options) for each in sources]
    check_comparable([each.header.scenario.world for each in opened])
    return opened


def _simulate(episode: Any) -> Any:
    with progress_bar("Simulating") as progress:
        return episode.run(progress)
