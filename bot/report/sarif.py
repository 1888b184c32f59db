"""SARIF 2.1.0, for code scanning and editors."""

import json
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from bot.model.review import Finding, Hunk, Location, Review, Status
from bot.report.rules import docs_url


def as_sarif(review: Review) -> str:
    # Viewers show every result as an open alert, whatever its baselineState, so resolved findings are left out.
    findings = [each for each in review.findings if each.status is not Status.RESOLVED]
    notifications = [
        {"level": "warning" if skip.unchecked else "note", "message": _message(f"{skip.source}: {skip.reason}")}
        for skip in review.skipped
    ] + [{"level": "note", "message": _message(notice)} for notice in review.notices]
    rules = [_rule(*each) for each in sorted({each.rule: each.remedy for each in findings}.items())]
    run = {
        "tool": {"driver": {"name": "placement-bot", "version": version("placement-bot"), "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": [_result(each) for each in findings],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(name: str, remedy: str) -> dict[str, Any]:
    rule: dict[str, Any] = {"id": name, "shortDescription": {"text": name}}
    if remedy:
        rule["help"] = {"text": remedy}
    if url := docs_url(name):
        rule["helpUri"] = url
    return rule


def _result(finding: Finding) -> dict[str, Any]:
    # GitHub refuses a result without a location.
    path, line = finding.location or Location(finding.source, 1)
    result: dict[str, Any] = {
        "ruleId": finding.rule,
        "level": str(finding.severity),
        "message": _message(finding.message),
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": quote(path)}, "region": {"startLine": line}}}],
        "partialFingerprints": {"placementId/v1": finding.id},
        "baselineState": "new" if finding.status is Status.NEW else "unchanged",
    }
    if finding.acknowledged:
        result["suppressions"] = [{"kind": "external", "justification": finding.acknowledged.reason}]
    if finding.fix and finding.fix.hunks:
        result["fixes"] = [{"artifactChanges": _artifact_changes(finding.fix.hunks)}]
    return result


def _artifact_changes(hunks: tuple[Hunk, ...]) -> list[dict[str, Any]]:
    by_path: dict[str, list[dict[str, Any]]] = {}
    for hunk in hunks:
        region = {"startLine": hunk.first, "startColumn": 1, "endLine": hunk.last + 1, "endColumn": 1}
        text = hunk.text and hunk.text + "\n"
        by_path.setdefault(hunk.path, []).append({"deletedRegion": region, "insertedContent": {"text": text}})
    return [{"artifactLocation": {"uri": quote(path)}, "replacements": each} for path, each in by_path.items()]


def _message(text: str) -> dict[str, str]:
    """A SARIF message in which `[a](b)` is not a link."""
    return {"text": text.replace("](", "] (")}
