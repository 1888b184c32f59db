from dataclasses import replace

import pytest

from bot.model.review import Severity
from tests.support.placing import facts, faults, workload

OLD, NEW = ({"key": f"{prefix}kubernetes.io/os", "operator": "Exists"} for prefix in ("beta.", ""))
NARROWER = workload(
    selector={"matchLabels": {"app": "web"}, "matchExpressions": [{"key": "a", "operator": "DoesNotExist"}]}
)


def requiring(*expressions):
    terms = [{"matchExpressions": [each]} for each in expressions]
    return f"affinity: {{nodeAffinity: {{REQUIRED: {{nodeSelectorTerms: {terms}}}}}}}"


@pytest.mark.parametrize(
    ("spec", "severities"),
    [
        (requiring(OLD), [None]),
        (requiring(OLD, NEW), []),
        (requiring(OLD | {"operator": "DoesNotExist"}), []),
        (
            f"affinity: {{nodeAffinity: {{PREFERRED: [{{preference: {{matchExpressions: [{OLD}]}}}}]}}}}",
            [Severity.NOTE],
        ),
        ("affinity: {podAntiAffinity: {REQUIRED: [{topologyKey: failure-domain.beta.kubernetes.io/zone}]}}", [None]),
    ],
)
def test_a_deprecated_label_counts_where_it_is_needed(spec, severities):
    assert [each.severity for each in faults("deprecated-label", facts(workload(spec)))] == severities


def test_a_changed_selector_names_what_it_gains():
    (fault,) = faults("selector-changed", facts(NARROWER, before=facts(workload())))
    assert "gains `!a`" in fault.text()


@pytest.mark.parametrize(
    "before",
    [
        None,
        facts(workload(), variant="another"),
        facts(replace(workload(), name="web-1.0.0")),
        facts(replace(workload(), namespace="elsewhere")),
        facts(workload(selector={"matchLabels": {"app": "never-installable"}})),
    ],
)
def test_a_selector_may_differ_from_one_that_was_never_installed_under_this_name(before):
    assert faults("selector-changed", facts(NARROWER, before=before)) == []
