import json

import pytest

from bot.model.review import Status
from bot.rules import all_rules
from scripts.rules_doc import EXAMPLES, PAGE, SCHEMA, page, schema
from tests.support.registry import registry  # noqa: F401
from tests.support.repos import START, Repo, rules_of


def test_every_rule_has_its_examples():
    assert sorted(EXAMPLES) == list(all_rules())


def test_the_page_and_the_schema_are_current():
    assert SCHEMA.read_text() == schema(), "run `make docs`"
    assert PAGE.read_text() == page(), "run `make docs`"


@pytest.mark.parametrize("rule", EXAMPLES)
def test_the_failing_example_raises_its_rule_and_the_fixed_one_does_not(rule, tmp_path, request):
    example, options = EXAMPLES[rule], {}
    if rule == "wrong-platform":
        host = request.getfixturevalue("registry").host
        example, options = json.loads(json.dumps(example).replace("registry.example.com", host)), {"offline": False}
    base = START | example.get("base", {})
    repo = Repo(tmp_path, base)

    failing = repo.propose(example["failing"], **options)
    fixed = repo.propose({path: base.get(path) for path in example["failing"]} | example["fixed"], **options)

    assert rule in [each.rule for each in failing.with_status(Status.NEW)]
    assert rule not in [each.rule for each in fixed.with_status(Status.NEW)]
    assert rules_of(fixed) == []
