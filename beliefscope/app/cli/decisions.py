"""The command that looks back at a supervisor's decisions."""

import json
import sys
from contextlib import redirect_stdout
from itertools import compress
from pathlib import Path
from typing import Annotated, Any

import typer

from beliefscope.app.cli.options import Force, Json, Policy, PolicyInput, check_recording_name, option
from beliefscope.errors import InputError


def decisions(
    recording: Annotated[Path, typer.Argument(help="A supervised run.", metavar="RUN", show_default=False)],
    threshold: Annotated[float | None, option(help="List only what this threshold would change.")] = None,
    margin: Annotated[float | None, option(help="The same for a margin.")] = None,
    delay: Annotated[float | None, option(help="The same for judging that many seconds later.")] = None,
    branch: Annotated[
        Path | None, option(metavar="FILE", help="Record a branch at the first change.")
    ] = None,
    reevaluate: Annotated[
        int | None, option(metavar="STEP", help="Ask --policy again about that step.")
    ] = None,
    policy: Policy = None,
    policy_input: PolicyInput = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """List a supervisor's decisions, or ask what other limits or another policy would have done."""
    from beliefscope.episodes import branching, review
    from beliefscope.episodes.recording import Run

    limits: dict[str, Any] = {
        k: v for k, v in (("threshold", threshold), ("margin", margin)) if v is not None
    }
    asking, run, note = bool(limits) or delay is not None, Run(recording), ""
    if branch and (not limits or delay is not None):
        raise InputError("--branch needs --threshold or --margin, and cannot take --delay.")
    if (asking and reevaluate is not None) or (
        (policy or policy_input) and reevaluate is None and not branch
    ):
        raise InputError(
            "Give either other limits or --reevaluate. --policy goes with --reevaluate or --branch."
        )
    with redirect_stdout(sys.stderr):  # a user's policy may print
        if reevaluate is not None:
            listed = {reevaluate: review.reevaluate(run, reevaluate, policy, policy_input)}
        elif asking:
            changes = review.what_if(run, delay=delay or 0, **limits)
            listed, note = {each.step: each.after for each in changes}, review.summary(run, changes)
        else:
            listed = dict(enumerate(review.history(run)))
        if branch and listed:
            check_recording_name(branch)
            chosen: dict[str, Any] = {
                "policy": policy,
                "policy_input": policy_input,
                "output": branch,
                "force": force,
            }
            branching.branch(run, min(listed), supervisor=limits, **chosen)
            print(f"Wrote {branch}")
    if as_json:
        rulings = [{"step": step, **each.model_dump(mode="json")} for step, each in listed.items()]
        print(json.dumps({"decisions": rulings, **({"summary": note} if note else {})}, indent=2))
    else:
        print("\n".join(filter(None, (_table(listed), note))))


def _table(listed: dict[int, Any]) -> str:
    from beliefscope.app.cli.report import columns

    rows = [["step", "proposed", "support", "disposition", "executed", "reason"]] * bool(listed)
    for step, each in listed.items():
        support, proposed = each.support, each.proposal and each.proposal.action
        scored = "" if support is None else f"{support:.3f}"
        rows.append([str(step), proposed or "", scored, each.disposition, each.executed, each.reason])
    filled = [any(column[1:]) for column in zip(*rows, strict=True)]  # nothing is executed in a what-if
    return columns([list(compress(row, filled)) for row in rows])
