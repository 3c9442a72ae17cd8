"""`beliefscope import`: from other programs' files to a recording."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from beliefscope.episodes.container import write_steps
from beliefscope.episodes.logs import duckietown, mrclam, pollard, tracks
from beliefscope.episodes.logs.scribe import ended, header_of, records
from beliefscope.episodes.logs.site import site_of
from beliefscope.episodes.recording import Run, is_recording
from beliefscope.episodes.steps import Header, Progress, Record
from beliefscope.errors import InputError
from beliefscope.files import check_output, finished

# The options that each kind of source takes.
OPTIONS = {
    "an MRCLAM folder": {"robot", "seed", "particles", "overrides"},
    "a Duckietown.jl log": {"map", "solver", "seed"},
    "a file of pollard-jev records": set(),
    "a table": {"map", "columns", "angles", "time_unit"},
}
FLAGS = {"overrides": "set", "columns": "column", "time_unit": "time-unit"}


def import_files(
    files: str | Path | Sequence[str | Path],
    output: str | Path,
    *,
    force: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Run:
    """Make a recording from a trajectory, particles, or both; a Duckietown.jl log; or an MRCLAM folder.

    Options:
        columns: {"x": "its name"}; angles: "deg" or "rad"; time_unit: "s", "ms", "us" or "ns"
        map: a ROS map's YAML file; for a Duckietown.jl log, a Duckietown map
        solver, seed: which episode of a Duckietown.jl log
        robot, seed, particles, overrides: for MRCLAM
    """
    paths = [Path(each) for each in ([files] if isinstance(files, str | Path) else files)]
    if Path(output).resolve() in [path.resolve() for path in paths]:
        raise InputError(f"{output}: is being imported. Give the recording another name.")
    check_output(Path(output), force)
    header, steps, count = _read(paths, {name: value for name, value in options.items() if value is not None})
    with finished(Path(output), force) as scratch:
        for step in write_steps(scratch, header, ended(steps)):
            if progress:
                progress(step + 1, count)
    return Run(output)


def _read(paths: list[Path], options: dict[str, Any]) -> tuple[Header, Iterator[Record], int]:
    for path in paths:
        if path.is_dir() and not mrclam.is_mrclam(path):
            raise InputError(f"{path}: is a folder, but not one of MRCLAM's: it has no Robot*_Odometry.dat.")
        if is_recording(path):
            raise InputError(
                f"{path}: is MCAP, which cannot be imported. One of beliefscope's opens as it is."
            )
    if not paths:
        raise InputError("Name at least one file to import.")
    if paths[0].is_dir():
        _check("an MRCLAM folder", paths, options)
        changes = {"seed": options.get("seed"), "filter.particles": options.get("particles")}
        changes = {key: value for key, value in changes.items() if value is not None}
        changes |= options.get("overrides", {})
        header, entries, count = mrclam.read_mrclam(paths[0], options.get("robot"), changes)
        return header, records(entries), count
    if pollard.is_jsonl(paths[0]):
        _check("a file of pollard-jev records", paths, options)
        return pollard.read_records(paths[0])
    if sheet := duckietown.open_log(paths[0]):
        _check("a Duckietown.jl log", paths, options)
        return duckietown.read_log(
            sheet, options.get("map") and str(options["map"]), options.get("solver"), options.get("seed")
        )
    _check("a table", paths[:1], options)
    return _tables(paths, options)


def _check(kind: str, paths: list[Path], options: Mapping[str, Any]) -> None:
    if len(paths) > 1:
        raise InputError(f"{paths[0]}: is {kind}, which is imported on its own.")
    for name in options.keys() - OPTIONS[kind]:
        raise InputError(f"{paths[0]}: is {kind}, so --{FLAGS.get(name, name)} does not apply.")


def _tables(paths: list[Path], options: Mapping[str, Any]) -> tuple[Header, Iterator[Record], int]:
    site = site_of(occupancy=options.get("map"))
    given = options.get("columns", {}), options.get("angles"), options.get("time_unit")
    tables = [tracks.read_table(path, *given) for path in paths]
    truths, clouds = (
        [table for table in tables if (table.weights is None) == flat] for flat in (True, False)
    )
    for kind, found in ("trajectories", truths), ("particles", clouds):
        if len(found) > 1:
            fix = "Import each on its own, then compare them: beliefscope a.mcap b.mcap --overlay"
            raise InputError(f"{found[0].name} and {found[1].name} are both {kind}. {fix}")
    truth, cloud = next(iter(truths), None), next(iter(clouds), None)
    times = tracks.step_times(truth, cloud)
    header = header_of(paths[0].stem, site, f"imported from {' and '.join(table.name for table in tables)}")
    return header, records(tracks.entries(times, truth, tracks.clouds(cloud) if cloud else None)), len(times)
