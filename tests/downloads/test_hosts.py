"""The host rule. Only servers that these tests start on loopback are ever contacted."""

import contextlib
import hashlib
import json
import time
from types import SimpleNamespace

import pytest
from aiohttp import web

from bot.downloads import downloader, hosts, http
from bot.downloads.hosts import HostRule, host_of, is_public
from bot.downloads.probe import try_hosts
from bot.downloads.usage import used_hosts
from bot.git import Repository
from bot.support import limits, yamlio
from bot.support.errors import DownloadFailed, HostDown, UserError
from tests.support.gitops import (
    HOME,
    application,
    chart_archive,
    flux_source,
    kustomization,
    manifest,
    oci_release,
    only,
    reasons,
)
from tests.support.loopback import serving

ARCHIVES = {"1.0.0": chart_archive("1.0.0"), "2.0.0": chart_archive("2.0.0", "gpu")}


@contextlib.contextmanager
def chart_server():
    """A Helm repository. `asked` records each request's Authorization, and `instead` overrides the answer to a path."""
    server = SimpleNamespace(asked=[], instead={})

    async def handler(request):
        server.asked.append(request.headers.get("Authorization"))
        if request.path in server.instead:
            return web.Response(**server.instead[request.path])
        if request.path != "/index.yaml":
            archive = ARCHIVES.get(request.path[1:].removesuffix(".tgz"))
            return web.Response(body=archive, status=200 if archive else 404)
        entries = [
            {"version": version, "urls": [f"{version}.tgz"], "digest": hashlib.sha256(archive).hexdigest()}
            for version, archive in ARCHIVES.items()
        ]
        return web.Response(text=yamlio.dump({"entries": {"app": entries}}))

    with serving(handler) as server.url:
        server.host = server.url.removeprefix("http://")
        yield server


@pytest.fixture
def first():
    with chart_server() as server:
        yield server


@pytest.fixture
def second():
    with chart_server() as server:
        yield server


@pytest.fixture
def bump(repo, first):
    """Review a bump to the version that strands the workload, on the server unless told otherwise."""

    def files(version, url=first.url):
        return {"argo/app.yaml": application(repoURL=url, chart="app", targetRevision=version)}

    repo.commit(HOME | files("1.0.0"))
    return lambda url=first.url, version="2.0.0", **options: repo.propose(
        files(version, url), **{"offline": False, "restrict_hosts": True, **options}
    )


def redirect(to):
    return {"status": 302, "headers": {"Location": to}}


@pytest.fixture
def log_in(monkeypatch, tmp_path):
    def write(host):
        (tmp_path / "auth.json").write_text(json.dumps({"auths": {host: {"username": "user", "password": "secret"}}}))
        monkeypatch.setenv("PLACEMENT_REGISTRY_CONFIG", str(tmp_path / "auth.json"))
        return "Basic dXNlcjpzZWNyZXQ="

    return write


@pytest.mark.parametrize(
    "address",
    "127.0.0.1 10.0.0.1 172.16.0.1 192.168.1.1 169.254.0.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 :: fe80::1%eth0 fd00::1 "
    "fec0::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ::10.0.0.1".split(),
)
def test_an_address_inside_a_network_is_private(address):
    assert not is_public(address)


def test_a_host_of_the_base_branch_is_allowed_while_all_its_addresses_are_public():
    rule, host = HostRule(True, lambda: {"charts.example.com"}), host_of("https://Charts.Example.com:443/x")
    rule.check_name(host)
    rule.check_addresses(host, ["93.184.216.34", "2606:2800:220:1::1"])
    with pytest.raises(DownloadFailed, match="private address"):
        rule.check_addresses(host, ["93.184.216.34", "10.0.0.1"])
    for other in ("https://charts.example.com:8443", "https://charts.example.com.example.org"):
        with pytest.raises(DownloadFailed, match="does not use that host"):
            rule.check_name(host_of(other))


def test_a_lone_star_allows_every_public_host_and_no_private_one(monkeypatch):
    monkeypatch.setenv("PLACEMENT_CHART_HOSTS", "*, *.home.example")
    rule = HostRule(True, set)
    rule.check_name(host_of("https://any.example"))
    rule.check_addresses(host_of("oci://harbor.home.example/a"), ["10.0.0.1"])
    with pytest.raises(DownloadFailed):
        rule.check_addresses(host_of("https://any.example"), ["10.0.0.1"])


@pytest.mark.parametrize(
    "url",
    ["file:///etc", "https://user:secret@a.example/", "https://a.example\\@b.example/", "https://a:99999", "ssh://a/b"],
)
def test_an_address_that_could_be_read_in_two_ways_is_refused(url):
    with pytest.raises(DownloadFailed) as refusal:
        host_of(url)
    assert "secret" not in str(refusal.value)


def test_a_host_counts_as_used_only_where_something_is_fetched_from_it(repo):
    repo.commit(
        {
            "a/Chart.yaml": "home: https://home.example\ndependencies: [{name: d, repository: 'oci://one.example/d'}]",
            "b.yaml": "# https://comment.example\n"
            + flux_source("HelmRepository", "r", url="https://two.example:8443"),
            "c.yaml": application(repoURL="three.example/charts", chart="c", helm={"values": "u: https://v.example"}),
            "d/kustomization.yaml": kustomization("https://four.example/org/repo//base?ref=v1"),
            "helmfile.yaml.gotmpl": "bases: [shared.yaml]\n{{ if true }}\n"
            "releases: [{chart: 'oci://five.example/a:1'}]\n{{ end }}",
            "shared.yaml": "repositories: [{url: 'https://six.example'}, {url: seven.example, oci: true}]",
            "values.yaml": "repositories: [{url: 'https://other.example'}]",
            "k3s.yaml": manifest(
                "helm.cattle.io/v1", "HelmChart", "a", spec={"repo": "https://eight.example", "chart": "a"}
            )
            + manifest("helm.cattle.io/v1", "HelmChart", "b", spec={"chart": "oci://nine.example/b"}),
            "set.yaml": manifest(
                "fluxcd.controlplane.io/v1",
                "ResourceSet",
                "s",
                spec={"resources": yamlio.load_all(flux_source("OCIRepository", "o", url="oci://ten.example/o"), "")},
            ),
        }
    )
    assert used_hosts(Repository(repo.path).tree("main")) == {
        *("one.example", "two.example:8443", "three.example", "four.example"),
        *("five.example", "six.example", "seven.example", "eight.example", "nine.example", "ten.example"),
    }


def test_the_command_line_fetches_from_any_host(bump):
    assert only(bump(restrict_hosts=False)).workload == "Deployment/packed"


def test_offline_asks_nobody(bump, first):
    assert bump(restrict_hosts=False, offline=True).outcome == "unchecked" and not first.asked


def test_a_private_host_of_the_base_branch_needs_listing(bump, first, monkeypatch):
    review = bump()
    assert review.outcome == "unchecked" and not first.asked
    assert f"add `{first.host}` to `PLACEMENT_CHART_HOSTS`, since it has a private address" in reasons(review)
    monkeypatch.setenv("PLACEMENT_CHART_HOSTS", first.host)
    assert only(bump())


def test_a_name_is_judged_by_the_addresses_that_it_resolves_to(bump, first, monkeypatch):
    by_name = first.url.replace("127.0.0.1", "localhost")
    monkeypatch.setenv("PLACEMENT_CHART_HOSTS", "*")
    assert "private address" in reasons(bump(by_name)) and not first.asked
    monkeypatch.setenv("PLACEMENT_CHART_HOSTS", by_name)
    assert only(bump(by_name))


def test_a_pull_request_cannot_bring_its_own_host(bump, first, second, monkeypatch):
    monkeypatch.setenv("PLACEMENT_CHART_HOSTS", first.host)
    assert f"add `{second.host}`" in reasons(bump(second.url)) and not second.asked


@pytest.mark.parametrize("path", ["/index.yaml", "/2.0.0.tgz"])
def test_a_redirect_is_under_the_rule_and_carries_no_credentials(bump, first, second, monkeypatch, log_in, path):
    header = log_in(first.host)
    first.instead[path] = redirect(second.url + path)
    monkeypatch.setenv("PLACEMENT_CHART_HOSTS", first.host)
    assert f"add `{second.host}`" in reasons(bump()) and not second.asked
    monkeypatch.setenv("PLACEMENT_CHART_HOSTS", f"{first.host},{second.host}")
    assert only(bump()) and set(second.asked) == {None} and set(first.asked) == {header}


def test_a_registry_cannot_borrow_the_credentials_of_another_token_service(repo, first, second, log_in):
    log_in(second.host)
    challenge = {"WWW-Authenticate": f'Bearer realm="{second.url}/token",service="s"'}
    first.instead["/v2/app/manifests/1.0.0"] = {"status": 401, "headers": challenge}
    second.instead["/token"] = {"text": '{"token": "anonymous"}'}
    review = repo.propose({"apps/release.yaml": oci_release(f"oci://{first.host}/app")}, offline=False)
    assert "refuses access" in reasons(review) and second.asked == [None]


@pytest.mark.parametrize(
    ("path", "answer", "says"),
    [
        ("/2.0.0.tgz", {"status": 503}, "answers 503"),
        ("/2.0.0.tgz", {"status": 401}, "PLACEMENT_REGISTRY_CONFIG"),
        ("/2.0.0.tgz", redirect("/2.0.0.tgz"), "redirects more than"),
        ("/2.0.0.tgz", redirect("file:///nowhere"), "is not a plain"),
        ("/2.0.0.tgz", {"body": bytes(2 * limits.MIB)}, "more than the limit"),
        ("/index.yaml", {"text": "<html>a: b: c"}, "unreadable"),
        ("/index.yaml", {"text": "Parked"}, "unreadable"),
        ("/index.yaml", {"text": "entries: {}"}, "lists no `app 2.0.0`"),
    ],
)
def test_a_download_that_goes_wrong_is_unchecked_with_its_cause(bump, first, monkeypatch, path, answer, says):
    monkeypatch.setattr(limits, "DOWNLOAD_BYTES", limits.MIB)
    first.instead[path] = answer
    review = bump(restrict_hosts=False)
    assert review.outcome == "unchecked" and says in reasons(review)


def test_a_version_is_kept_but_a_range_is_looked_up_again(bump, first, tmp_path):
    options = {"restrict_hosts": False, "cache_dir": tmp_path / "cache"}
    assert only(bump(**options))
    first.asked.clear()
    assert only(bump(**options)) and not first.asked
    for _ in range(2):
        first.asked.clear()
        assert only(bump(version="2.x", **options)) and first.asked


def test_a_broken_credentials_file_stops_the_review(bump, monkeypatch, tmp_path):
    (tmp_path / "auth.json").write_text("{")
    monkeypatch.setenv("PLACEMENT_REGISTRY_CONFIG", str(tmp_path / "auth.json"))
    with pytest.raises(UserError, match=r"auth\.json:1: PLACEMENT_REGISTRY_CONFIG"):
        bump(restrict_hosts=False)


def test_each_host_is_tried_as_a_review_would(repo, bump, first, second, monkeypatch):
    monkeypatch.setenv("PLACEMENT_CHART_HOSTS", second.host)
    tree = Repository(repo.path).tree("main")
    checks = {each.host: each for each in try_hosts(tree)}
    assert checks[second.host].ok and not checks[first.host].ok and "private address" in checks[first.host].detail
    monkeypatch.setenv("PLACEMENT_CHART_HOSTS", first.host)
    assert try_hosts(tree) == [(first.host, True, "downloaded `app 1.0.0`")]


def test_the_public_registries_and_their_redirect_hosts_need_no_listing():
    rule = HostRule(True, set)
    for name in ("ghcr.io", "pkg-containers.githubusercontent.com", "cdn03.quay.io", "registry-1.docker.io"):
        rule.check_name(host_of(f"https://{name}/v2/"))
        assert not rule.is_trusted(host_of(f"https://{name}"))
    for url in ("https://ghcr.io.example.com", "https://ghcr.io:8443", "https://gist.githubusercontent.com"):
        with pytest.raises(DownloadFailed, match="PLACEMENT_CHART_HOSTS"):
            rule.check_name(host_of(url))


def test_an_index_may_link_to_a_registry(bump, first, second):
    archive = ARCHIVES["2.0.0"]
    digest = f"sha256:{hashlib.sha256(archive).hexdigest()}"
    layer = {"mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip", "digest": digest}
    links = {"1.0.0": "1.0.0.tgz", "2.0.0": f"oci://{second.host}/charts/app:2.0.0"}
    entries = [{"version": version, "urls": [link]} for version, link in links.items()]
    first.instead["/index.yaml"] = {"text": yamlio.dump({"entries": {"app": entries}})}
    second.instead["/v2/charts/app/manifests/2.0.0"] = {"text": json.dumps({"layers": [layer]})}
    second.instead[f"/v2/charts/app/blobs/{digest}"] = {"body": archive}
    assert only(bump(restrict_hosts=False)).workload == "Deployment/packed"


def test_the_address_of_a_repository_may_have_a_query(bump, first):
    assert only(bump(f"{first.url}?key=1", restrict_hosts=False)).workload == "Deployment/packed"


@pytest.mark.parametrize(
    ("registry", "store"),
    [
        ("registry.k8s.io", "europe-west8-docker.pkg.dev"),
        ("registry.k8s.io", "prod-registry-k8s-io-us-west-1.s3.dualstack.us-west-1.amazonaws.com"),
        ("vendor.azurecr.io", "layers.blob.core.windows.net"),
    ],
)
def test_a_store_that_anyone_can_rent_is_allowed_only_behind_its_registry(registry, store):
    rule, host = HostRule(True, set), host_of(f"https://{store}")
    rule.check_name(host, host_of(f"oci://{registry}"))
    for other in (None, host_of("oci://ghcr.io")):
        with pytest.raises(DownloadFailed, match="does not use that host"):
            rule.check_name(host, other)


def test_a_redirect_to_a_registrys_store_is_followed(bump, first, second, monkeypatch):
    monkeypatch.setattr(hosts, "is_public", lambda address: True)
    first.instead["/2.0.0.tgz"] = redirect(f"{second.url}/2.0.0.tgz")
    assert "does not use that host" in reasons(bump())
    monkeypatch.setitem(hosts.STORES, first.host, (second.host,))
    assert only(bump())


def test_an_index_in_json_is_not_parsed_as_yaml(bump, first):
    entries = [{"version": version, "urls": [f"{version}.tgz"]} for version in ARCHIVES]
    # YAML has no surrogate pairs.
    first.instead["/index.yaml"] = {"text": json.dumps({"entries": {"app": entries}, "note": "\N{ROCKET}"})}
    assert only(bump(restrict_hosts=False)).workload == "Deployment/packed"


def test_a_chart_that_was_published_anew_is_reviewed_as_it_now_is(bump, first, monkeypatch, tmp_path):
    options = {"restrict_hosts": False, "cache_dir": tmp_path / "cache"}
    assert only(bump(**options))
    first.instead["/2.0.0.tgz"] = {"body": chart_archive("2.0.0")}  # its index keeps the old digest
    monkeypatch.setattr(downloader, "STORED_SECONDS", 0)
    assert only(bump(offline=True, **options))
    assert bump(**options).outcome == "passed"


@pytest.mark.parametrize(
    ("header", "waits"),
    [("7", [7, 7, 7]), ("25", [25, 25]), ("3600", []), ("Fri, 01 Jan 2100 00:00:00 GMT", []), ("soon", [0.5, 1, 2])],
)
def test_a_busy_host_is_left_alone_as_long_as_it_asks_within_a_bound(first, monkeypatch, header, waits):
    slept = []
    monkeypatch.setattr(http, "time", SimpleNamespace(sleep=slept.append, time=time.time))
    first.instead["/index.yaml"] = {"status": 429, "headers": {"Retry-After": header}}
    with pytest.raises(HostDown, match="answers 429"):
        http.Client(HostRule(False, set)).get(f"{first.url}/index.yaml")
    assert (slept, len(first.asked)) == (waits, len(waits) + 1)
