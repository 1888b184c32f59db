from tests.support.gitops import HOME, manifest, only, reasons
from tests.support.repos import rules_of

CHART = {"repo": "https://charts.invalid", "chart": "media", "valuesContent": "nodeSelector: {disk: ssd}"}


def k3s(kind, name="media", **spec):
    return manifest("helm.cattle.io/v1", kind, name, "kube-system", spec=spec)


def test_a_config_is_laid_over_its_chart(repo):
    repo.commit(HOME | {"k3s/chart.yaml": k3s("HelmChart", **CHART)})
    finding = only(
        repo.propose({"k3s/config.yaml": k3s("HelmChartConfig", valuesContent="nodeSelector: {disk: tape}")})
    )
    assert (finding.source, finding.location.path) == ("HelmChart/kube-system/media", "k3s/config.yaml")


def test_set_wins_over_the_values(repo):
    repo.commit(HOME)
    chart = k3s("HelmChart", **CHART, set={"nodeSelector.disk": "tape"})
    assert rules_of(repo.propose({"k3s/chart.yaml": chart})) == ["unschedulable"]


def test_a_config_of_a_built_in_chart_is_judged_by_its_values(repo):
    repo.commit(HOME)
    review = repo.propose({"k3s/a.yaml": k3s("HelmChartConfig", "traefik", valuesContent="nodeSelector: {disk: tape}")})
    assert only(review).workload == "HelmChartConfig/traefik"
    assert "it comes with k3s or RKE2" in reasons(review)
