"""The link to a rule in the manual."""

import os


def docs_url(rule: str) -> str | None:
    """The rule's section under `PLACEMENT_DOCS_URL`, the address of a copy of `docs/`. Without one there is no link."""
    base = os.environ.get("PLACEMENT_DOCS_URL", "").strip().rstrip("/")
    return f"{base}/rules.md#{rule}" if base else None
