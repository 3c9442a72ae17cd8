"""What the commands print."""

import json
from collections import Counter
from importlib.metadata import version
from typing import Any

from beliefscope.agents.policy import built_in
from beliefscope.episodes.offers import offers
from beliefscope.episodes.recording import Run, is_recording
from beliefscope.errors import SetupError
from beliefscope.sim.scenario import bundled_scenarios, load_scenario
from beliefscope.worlds import WORLDS, part

MAX_FINDINGS = 20
SHARES = "success", "stop_compliance", "yielding", "braking", "vetoed"


def installation() -> dict[str, Any]:
    from beliefscope.render.pipeline import offscreen

    try:
        renderer = offscreen(lambda pipeline: pipeline.renderer)
    except SetupError as error:
        renderer = f"none. {error}"
    return {
        "version": version("beliefscope"),
        "renderer": renderer,
        "scenarios": {name: load_scenario(name).settings.description for name in bundled_scenarios()},
        "maps": [name for world in WORLDS for name in part("sim", world, "scenario").BUNDLED_MAPS],
        "policies": sorted({name for world in WORLDS for name in built_in(world)}),
        "views": [*dict.fromkeys(name for world in WORLDS for name in part("render", world).VIEWS), "charts"],
    }


def source(name: str, in_full: bool) -> dict[str, Any]:
    if is_recording(name):
        return {"recording": name, **Run(name).describe()}
    scenario = load_scenario(name)
    settings = scenario.settings
    return {
        "scenario": scenario.name,
        "description": settings.description,
        "world": scenario.world,
        "fingerprint": scenario.fingerprint,
        "seed": settings.seed,
        "agent": settings.subject,
        "policy": scenario.policy,
        "policy_input": settings.agent.input,
        "particles": settings.filter.particles,
        "time_limit": f"{settings.horizon} decisions of {settings.period:.3g} s",
        **scenario.map.describe(),
        **offers(scenario),
        **({"settings": settings.model_dump(mode="json")} if in_full else {}),
    }


def show(facts: dict[str, Any], as_json: bool) -> None:
    if not as_json and facts.get("findings"):
        facts = {**facts, "findings": _findings(facts["findings"])}
    print(json.dumps(facts, indent=2) if as_json else _table(facts))


def _findings(found: list[dict[str, Any]]) -> dict[str, str]:
    """Of too many, those of the rarer kinds are listed, and the rest are counted."""
    counts = Counter(each["kind"] for each in found)
    listed = sorted(sorted(found, key=lambda each: counts[each["kind"]])[:MAX_FINDINGS], key=found.index)
    totals = ", ".join(f"{count:,} {kind}" for kind, count in counts.most_common())
    rest = {"in all": f"{totals}. --json lists every one."} if len(found) > MAX_FINDINGS else {}
    return dict(map(_finding, listed)) | rest


def _finding(found: dict[str, Any]) -> tuple[str, str]:
    steps = (
        f"step {found['start']}"
        if found["start"] == found["end"]
        else f"steps {found['start']}-{found['end']}"
    )
    return f"{found['kind']}, {steps}", f"{found['sentence']} {found['evidence']}"


def calibration(result: Any) -> str:
    facts, unit = result.describe(), result.unit

    def region(share: str) -> str:
        band = facts["coverage_bands"][share]
        return f"holds the truth {facts['coverage'][share]:.1%} of the time" + (
            f" ({band[0]:.1%} to {band[1]:.1%})" if band else ""
        )

    table = {
        "source": result.name,
        "episodes": f"{facts['episodes']}, with {facts['steps']:,} steps",
        "verdict": result.sentence,
        "50% region": region("50"),
        "90% region": region("90"),
        "position RMSE": f"{facts['position_rmse']:.3g} {unit}",
        "median NEES": facts["median_nees"] and f"{facts['median_nees']:.3g}",
        "mean log score": f"{facts['mean_log_score']:.3g} bits",
        "episodes with findings": facts["findings"],
        "worst": {
            each.label: f"90% region {each.coverage90:.0%}, RMSE {each.rmse:.3g} {unit}"
            + "".join(f", {kind}" for kind in each.findings)
            for each in result.worst
        }
        if len(result.episodes) > 1
        else "",
    }
    return _table(table)


def evaluation(result: Any) -> str:
    """A column for each result. What the decisions cost is set apart from how the task went."""
    facts = [each.describe() for each in result.results]

    def spread(mean: float, interval: list[float] | None, sign: str = "") -> str:
        return f"{mean:{sign}.2f}" + (f" ± {interval[1] - mean:.2f}" if interval else "")

    def measure(name: str, value: float | None) -> str:
        return "unknown" if value is None else f"{value:.1%}" if name in SHARES else f"{value:.4g}"

    names = {name: None for each in result.results for name in each.episodes[0].ratios}
    differences = {each["of"]: spread(each["mean"], each["interval"], "+") for each in result.differences}
    labels = [result.label(each) for each in result.results]
    rows = {
        f"{result.name}, {len(result.seeds)} episode{'s' * (len(result.seeds) > 1)}": labels,
        "fed from": [each["policy_input"] for each in facts],
        "return (± 95%)": [spread(each["mean_return"], each["return_interval"]) for each in facts],
        **({"paired difference": [differences.get(label, "") for label in labels]} if differences else {}),
        **{
            name.removesuffix("_m").replace("_", " ") + " (m)" * name.endswith("_m"): [
                measure(name, each.get(name)) for each in facts
            ]
            for name in names
        },
        **{
            f"ends in {reason}": [str(each["termination_counts"].get(reason, 0)) for each in facts]
            for any_ in facts
            for reason in any_["termination_counts"]
        },
        "": [""] * len(facts),
        "time per decision (ms)": [
            measure("", (spent := each["cost"]["mean_seconds"]) and 1000 * spent) for each in facts
        ],
        "model calls per decision": [
            measure("", None)
            if each["cost"]["mean_model_calls"] is None
            else f"{each['cost']['mean_model_calls']:,.0f}"
            for each in facts
        ],
    }
    idle = any(
        each.get("success") == 0 and "progress_m" in each and "timeout" in each["termination_counts"]
        for each in facts
    )
    hint = "\n\nA timeout succeeds only with enough progress: see evaluation.success_min_progress_m." * idle
    return columns([[name, *cells] for name, cells in rows.items()]) + hint


def columns(rows: list[list[str]]) -> str:
    lines = [[*map(_plain, row)] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("   ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def training(result: Any, path: object) -> str:
    facts, (ends, means) = result.describe(), result.curve(10)
    curve = {
        f"to episode {end:,}": ", ".join(f"{values[n]:.1f}" for values in means.values())
        for n, end in enumerate(ends)
    }
    whose = f" ({', '.join(means)})" * (len(means) > 1)
    return _table(
        {
            "policy": str(path),
            **{k: v for k, v in facts.items() if k != "curve"},
            f"mean return{whose}".replace("_", " "): curve,
        }
    )


def _table(facts: dict[str, Any], indent: str = "") -> str:
    width, lines = max(map(len, facts)), []
    for key, value in facts.items():
        name = key if indent else key.replace("_", " ")
        if isinstance(value, dict) and value:
            lines += [indent + _plain(name), _table(value, indent + "  ")]
        elif value != "":
            lines.append(f"{indent}{_plain(name):{width}}  {_plain(value)}{' s' * (key == 'duration')}")
    return "\n".join(lines)


def _plain(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.6g}"
    if value in (None, [], {}):
        return "none"
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    return "".join(c if c.isprintable() else " " for c in text)  # a file's text must not steer the terminal


def survey(result: Any) -> str:
    found, pool = result.found, result.pool
    facts = {
        "scenario": pool.name,
        "policy": f"{pool.policy}, {pool.fed}",
        "pool size": len(pool.entries),
    }
    facts |= {"stopped": found.stopped} if found.stopped else {}
    facts |= {"bugs": result.verdict, "failures with no witness": found.unexplained}
    facts |= {"runs that did not repeat": found.unrepeatable} if found.unrepeatable else {}
    facts |= {} if found.plan.quantitative else {"lost return": "not looked for; pass --quantitative"}
    best = {bug.group: bug for bug in reversed(result.bugs)}
    rows = [
        [str(n), group, str(size), best[group].label, str(best[group].parts_at)]
        for n, (group, size) in enumerate(result.sizes.items(), 1)
    ]
    listed = columns([["group", "the policy", "states", "best is", "parts at step"], *rows])
    return _table(facts) + f"\n\n{listed}\n\nTo look: beliefscope view {result.folder}" * bool(rows)
