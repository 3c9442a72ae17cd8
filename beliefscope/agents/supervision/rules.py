"""The rules, as one pure function. The first that matches decides, in pollard-jev's order."""

from beliefscope.agents.supervision.records import ACCEPTED, Proposal, Reading, Request, Required, Rules


def judge(request: Request, proposal: Proposal | None, rules: Rules, now: float) -> tuple[str, str]:
    """The disposition and its reason. Equality passes every limit but expiry."""
    if not all(each.since <= now < each.until for each in (request, *request.readings)):
        return "defer", "stale_or_future_evidence"
    found = {name: [r for r in request.readings if r.feature == name] for name in rules.required}
    if any(len(own) > 1 or (own and not _valid(own[0], rules.required[name])) for name, own in found.items()):
        return "need_evidence", "invalid_evidence"
    if any(not own or own[0].value is None for own in found.values()):
        return "need_evidence", "missing_evidence"
    if request.conflicting:
        return "need_evidence", "conflicting_evidence"
    if proposal is None:
        return "defer", "no_provider_result"
    action, given = proposal.action, proposal.parameters
    if action is not None and not (action in request.choices and action in rules.allowed):
        return "defer", "unauthorized_action"
    if action is None or proposal.evidence != "sufficient":
        return "need_evidence", "provider_insufficient_evidence"
    if proposal.scores.keys() != request.choices.keys():
        return "defer", "score_choices_mismatch"
    support, rival, bounds = proposal.scores[action], proposal.rival(action), rules.bounds.get(action, {})
    weak = support < rules.threshold or (rival is not None and support - rival[1] < rules.margin)
    if weak and action not in rules.exempt:
        return "defer", "insufficient_support_or_margin"
    if given.keys() != bounds.keys() or not all(low <= given[k] <= high for k, (low, high) in bounds.items()):
        return "defer", "invalid_action_parameters"
    if given != request.choices[action]:
        return "defer", "parameters_not_permitted_by_request"
    if action in request.infeasible and action not in rules.exempt:
        return "defer", "action_infeasible"
    return "accept", ACCEPTED


def _valid(reading: Reading, needed: Required) -> bool:
    value = reading.value
    return reading.unit == needed.unit and (
        value is None
        or not (
            (needed.low is not None and value < needed.low)
            or (needed.high is not None and value > needed.high)
            or (needed.whole and value % 1)
        )
    )
