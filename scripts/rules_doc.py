"""Write docs/rules.md from the rules and their examples, and the list of rules in the config's schema."""

import json
import re
import textwrap
from pathlib import Path

import yaml

from bot.rules import all_rules

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "rules.md"
SCHEMA = ROOT / "bot" / "config" / "placement.schema.json"
EXAMPLES = yaml.safe_load((ROOT / "scripts" / "rule_examples.yaml").read_text())

_INTRODUCTION = """\
<!-- `make docs` writes this page from bot/rules and scripts/rule_examples.yaml. -->
# Rules

Only a new finding notifies anyone or fails a check. [The config](configuration.md) can change a rule's severity, turn
it off, or ignore one finding.

Each example is a pull request to [a small repository](../tests/cases/_start.yaml), and the tests review it. Its chart
`charts/app` has one Deployment that takes `nodeSelector`, `affinity` and `tolerations` as values.
`clusters/homelab.yaml` has an untainted control-plane node and two workers. `clusters/staging.yaml` has a node with
`code14.nl/pool=worker`, and one with `code14.nl/pool=batch` and the taint `dedicated=batch:NoSchedule`.
"""


def page():
    rules = all_rules().values()
    index = ", ".join(f"[`{rule.name}`](#{rule.name})" for rule in rules)
    return "\n".join([_INTRODUCTION, f"{index}\n", *map(_section, rules)])


def schema():
    names = textwrap.fill(
        json.dumps(list(all_rules()))[1:-1],
        120,
        initial_indent=" " * 8,
        subsequent_indent=" " * 8,
        break_on_hyphens=False,
    )
    return re.sub(r'("rule": \{\s*"enum": \[\n)[^\]]*', rf"\1{names}\n      ", SCHEMA.read_text())


def _section(rule):
    example = EXAMPLES[rule.name]
    parts = [f"## {rule.name}\n", example["about"], f"Severity: {rule.severity}. {rule.remedy}\n"]
    if "incident" in example:
        parts.append(f"**The incident.** {example['incident']}")
    for title, key in (("Given", "base"), ("Failing", "failing"), ("Fixed", "fixed")):
        if key in example:
            files = "\n".join(f"# {path}\n{content}" for path, content in example[key].items())
            parts.append(f"{title}:\n\n```yaml\n{files}```\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page())
    SCHEMA.write_text(schema())
