"""pollard-jev's decision records, one JSON object to a line."""

import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from beliefscope.agents.supervision.pollard import request_of, rules_of
from beliefscope.agents.supervision.records import Proposal, Reading, Ruling
from beliefscope.episodes.logs.scribe import header_of
from beliefscope.episodes.logs.site import site_of
from beliefscope.episodes.steps import Header, Record, Row
from beliefscope.errors import InputError


def is_jsonl(path: Path) -> bool:
    return path.suffix.lower() in (".jsonl", ".ndjson", ".json")


def read_records(path: Path) -> tuple[Header, Iterator[Record], int]:
    """They are shown one a second, in the file's order, since their own times may be a millisecond apart."""
    rulings: list[Ruling] = []
    places: dict[str, int] = {}
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").split("\n"), 1):
        try:
            if line.strip():
                record = json.loads(line)
                rulings.append(_ruling(record, places))
                places[record["record_id"]] = len(rulings) - 1
        except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
            raise InputError(
                f"{path}, line {number}: is not a pollard-jev record: {_cause(error)}."
            ) from None
    if not rulings:
        raise InputError(f"{path}: holds no records.")
    steps = (
        Record(Row.plain(k, k, {}, ()), None, None, None, ruling=each)
        for k, each in enumerate([None, *rulings])
    )
    return header_of(path.stem, site_of(), f"imported from {path.name}"), steps, len(rulings) + 1


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc']))} {first['msg']}".strip()
    if isinstance(error, json.JSONDecodeError):
        return "each line should be one whole JSON object"
    return f"it has no {error}" if isinstance(error, KeyError) else str(error)


def _ruling(record: dict[str, Any], places: dict[str, int]) -> Ruling:
    if str(record["schema_version"]) != "1":
        raise ValueError(f"its schema is {record['schema_version']}, and only 1 is known")
    asked, reply, config, verdict = (
        record[k] for k in ("request", "provider_result", "policy_config", "policy")
    )

    def seconds(stamp: str) -> float:
        return (datetime.fromisoformat(stamp) - datetime.fromisoformat(asked["created_at"])).total_seconds()

    readings = [
        Reading(
            feature=each["feature"],
            unit=each["unit"],
            value=each["value"] if each["status"] == "known" else None,
            since=seconds(each["observed_at"]),
            until=seconds(each["valid_until"]),
        )
        for each in asked["observations"]
    ]
    choices = {each["name"]: each["parameters"] for each in asked["choices"]}
    status, done = record["provider_status"], record["action"] or {}
    return Ruling(
        request=request_of({"since": 0, "until": seconds(asked["valid_until"])}, readings, choices, config),
        proposal=reply
        and Proposal(
            action=reply["proposed_action"], **{k: reply[k] for k in ("parameters", "scores", "evidence")}
        ),
        rules=rules_of(config),
        time=seconds(verdict["evaluated_at"]),
        status=status,
        disposition=verdict["disposition"],
        reason=verdict["reason"],
        executed=done["action"] if done.get("status") == "completed" else "",
        charged=int(
            record["pollard_model_node_id"] is not None and status not in ("busy", "budget_exhausted")
        ),
        spent=record["budget_spent_requests"],
        budget=record["budget_limit_requests"],
        reevaluates=places.get(record["reevaluates_record_id"]),
    )
