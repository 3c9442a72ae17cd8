"""What the commands share: their options, and how they show progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from beliefscope.errors import InputError

SOURCE_HELP = "A recording, a scenario file, a config folder or a bundled scenario's name."


def option(*names: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False)


Source = Annotated[str, typer.Argument(help=SOURCE_HELP, metavar="SOURCE", show_default=False)]
SOURCES = typer.Argument(help=f"{SOURCE_HELP} Several are compared.", metavar="SOURCE", show_default=False)
Output = Annotated[Path, option("--output", "-o", help="The file to write.")]
Force = Annotated[bool, option("--force", help="Replace the file if it exists.")]
Policy = Annotated[
    str | None, option(help="A built-in policy or planner, a weights file, or module:callable.")
]
PolicyInput = Annotated[str | None, option(help="What the policy is fed: truth, observation or belief.")]
Agent = Annotated[str | None, option(help="On a grid, whose view and belief to show, such as prey_1.")]
Seed = Annotated[int | None, option(help="The same seed gives the same episode.")]
Steps = Annotated[int | None, option(help="The time limit, in decisions.")]
Particles = Annotated[int | None, option(help="How many the filter uses.")]
Set = Annotated[
    list[str] | None, option("--set", metavar="SECTION.KEY=VALUE", help="Change a setting. Repeatable.")
]
Views = Annotated[
    str | None,
    option(
        metavar="A,B,C",
        help="truth, observation, belief and charts, which are the default; search, values and supervisor; "
        "and for driving, features, estimates, camera, chase and policy.",
    ),
]
Charts = Annotated[str | None, option(metavar="A,B,C", help="What to chart: any column of the CSV.")]
Hide = Annotated[
    str | None,
    option(
        metavar="A,B,C", help="Any of trail, 'field of view', density, particles, 'true pose' and labels."
    ),
]
Overlay = Annotated[bool, option("--overlay", help="Draw several runs in the same panes.")]
Theme = Annotated[str | None, option(help="dark or light.")]
Cluster = Annotated[
    str | None, option(metavar="ADDRESS", help="A Dask scheduler, in place of this machine's cores.")
]
Supervise = Annotated[bool, option("--supervise", help="Put a supervisor between the policy and the world.")]
Json = Annotated[bool, option("--json", help="Print only JSON.")]


def pairs(flag: str, given: list[str] | None, form: str) -> Iterator[tuple[str, str]]:
    for text in given or ():
        key, equals, value = text.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{flag} {text}: write it as {form}.")
        yield key.strip(), value


def from_yaml(where: str, text: str) -> Any:
    import yaml

    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError):
        raise InputError(f"{where}: the value is not valid YAML. A list looks like [1, 2].") from None


SIMULATION = {
    "policy": Policy,
    "policy_input": PolicyInput,
    "agent": Agent,
    "seed": Seed,
    "steps": Steps,
    "particles": Particles,
    "supervise": Supervise,
    "overrides": Set,
}


def simulating(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command these simulation options, or else all that it does not declare itself. Those that the
    user sets arrive in its `**options`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        declared = signature(command).parameters
        *own, _ = declared.values()
        added = names or [name for name in SIMULATION if name not in declared]
        unset = {name: False if name == "supervise" else None for name in added}

        @wraps(command)
        def call(**given: Any) -> None:
            changes = pairs("--set", given["overrides"], "section.key=value")
            given["overrides"] = {
                key: from_yaml(f"--set {key}={text}", text) for key, text in changes
            } or None
            command(**{key: value for key, value in given.items() if value is not unset.get(key, ...)})

        extra = (
            Parameter(n, Parameter.KEYWORD_ONLY, default=unset[n], annotation=SIMULATION[n]) for n in added
        )
        call.__signature__ = Signature([*own, *extra])  # type: ignore[attr-defined]
        return call

    return decorate


@contextmanager
def progress_bar(task: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on standard error. It appears with the first report, and only on a terminal."""
    from rich import console, progress

    errors = console.Console(stderr=True)
    bar = progress.Progress(
        console=errors, transient=True, refresh_per_second=4, disable=not errors.is_terminal
    )
    job = bar.add_task(task)

    def report(done: int, total: int) -> None:
        bar.update(job, completed=done, total=total)
        bar.start()

    try:
        yield report
    finally:
        if bar.live.is_started:
            bar.stop()


def check_recording_name(output: Path) -> None:
    if output.suffix.lower() != ".mcap":
        raise InputError(
            f"{output}: a recording's name ends in .mcap. For other files, use `beliefscope export`."
        )
