"""`wrong-platform`, against a real registry."""

import pytest

from bot.downloads.images import reference_of
from tests.support.loopback import free_port
from tests.support.registry import registry  # noqa: F401

CONFIG = "clusters:\n  homelab: {nodes: clusters/homelab.yaml}\n"  # two amd64 nodes and `pi-1`
ON_AMD64, ON_ARM64 = (f"{{kubernetes.io/arch: {each}}}" for each in ("amd64", "arm64"))


@pytest.fixture
def bump(repo, registry):  # noqa: F811
    def values(tag, selector, host):
        return {"charts/app/values.yaml": f"image: {host}/web:{tag}\nnodeSelector: {selector}\n# {tag}\n"}

    def propose(old, new, selector="{}", host=registry.host, more=None, **options):
        repo.commit({".placement.yaml": CONFIG} | values(old, selector, host))
        return repo.propose(values(new, selector, host) | (more or {}), **{"offline": False, **options})

    return propose


def found(review):
    return [(each.rule, str(each.severity), each.status) for each in review.findings]


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        ("web", ("oci://docker.io/library", "web", "latest", "")),
        ("docker.io/web:1", ("oci://docker.io/library", "web", "1", "")),
        ("team/web:1@sha256:ab", ("oci://docker.io/team", "web", "1", "sha256:ab")),
        ("localhost:5000/web", ("oci://localhost:5000", "web", "latest", "")),
        ("example.com/a/b/web@sha256:ab", ("oci://example.com/a/b", "web", "", "sha256:ab")),
    ],
)
def test_a_name_is_completed_as_a_runtime_does(image, expected):
    assert reference_of(image)[:4] == expected


def test_a_bump_that_drops_a_build_warns_of_the_node(bump):
    review = bump("1", "2")
    assert found(review) == [("wrong-platform", "warning", "new")]
    assert "`pi-1` (`linux/arm64`)" in review.findings[0].message
    assert review.findings[0].location == ("charts/app/values.yaml", 1)


def test_it_is_an_error_where_no_node_can_run_the_image(bump):
    assert found(bump("1", "2", ON_ARM64)) == [("wrong-platform", "error", "new")]


def test_a_bump_of_an_image_that_lacked_the_build_before_is_no_news(bump):
    assert found(bump("2", "3")) == [("wrong-platform", "warning", "existing")]


def test_a_selector_resolves_it(bump, registry):  # noqa: F811
    values = f"image: {registry.host}/web:2\nnodeSelector: {ON_AMD64}\n"
    assert found(bump("2", "2", more={"charts/app/values.yaml": values})) == [("wrong-platform", "warning", "resolved")]


@pytest.mark.parametrize(
    "how",
    [
        {"new": "2", "selector": ON_AMD64},
        {"new": "2", "offline": True},
        {"new": "1", "more": {"charts/app/Chart.yaml": "{apiVersion: v2, name: app, version: 0.2.0}"}},
    ],
)
def test_the_registry_is_not_asked_without_need(bump, registry, how):  # noqa: F811
    before = registry.requests()
    review = bump("1", **how)
    assert (review.findings, review.skipped, registry.requests()) == ((), (), before)


def test_an_answer_is_cached(bump, registry, tmp_path):  # noqa: F811
    counts = [registry.requests()]
    for _ in range(2):
        assert found(bump("1", "2", cache_dir=tmp_path / "cache")) == [("wrong-platform", "warning", "new")]
        counts.append(registry.requests())
    assert counts[0] < counts[1] == counts[2]


def test_the_host_rule_holds(bump, registry):  # noqa: F811
    before = registry.requests()
    review = bump("1", "2", restrict_hosts=True)
    assert "PLACEMENT_CHART_HOSTS" in review.skipped[0].reason
    assert (review.outcome, registry.requests()) == ("passed", before)


def test_a_registry_that_does_not_answer_is_named_and_fails_nothing(bump, registry, monkeypatch):  # noqa: F811
    monkeypatch.setattr("bot.downloads.http.PAUSES", ())
    host = f"127.0.0.1:{free_port()}"
    review = bump("1", "2", host=host)
    assert [each.reason for each in review.skipped] == [
        f"the platforms of `{host}/web:2` are unknown: `{host}` cannot be reached"
    ]
    assert (review.outcome, review.findings) == ("passed", ())
