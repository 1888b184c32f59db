"""What a report says about a rule itself."""

import os
from typing import TYPE_CHECKING

from bot.model.review import Finding

if TYPE_CHECKING:
    from bot.rules.base import Rule


def docs_url(rule: str) -> str | None:
    """The rule's section under `PLACEMENT_DOCS_URL`, the address of a copy of `docs/`. Without one there is no link."""
    base = os.environ.get("PLACEMENT_DOCS_URL", "").strip().rstrip("/")
    return f"{base}/rules.md#{rule}" if base else None


def rule_of(finding: Finding) -> "Rule":
    from bot.rules import all_rules  # not at the top: a review without findings needs no rules

    return all_rules()[finding.rule]
