import pytest
import yaml

from bot.cli import main
from bot.clusters.loading import load_cluster
from bot.config import read_config
from bot.git import Repository
from bot.model.options import Options
from tests.support.gitops import flux, release
from tests.support.repos import START, Repo

NODE_POOL = "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: gpu}, spec: {template: {spec: {}}}}"


def initialised(path, files):
    """The config that `init` writes, after each of its clusters was loaded."""
    Repo(path, files | {".placement.yaml": None})
    assert main(["init", "--repo", str(path)]) == 0
    tree = Repository(path).tree(None)
    config = read_config(tree)
    assert all(load_cluster(each, tree, Options()).nodes for each in config.clusters if each.nodes or each.pools)
    return {each.name: (each.home, each.nodes, each.pools, each.paths) for each in config.clusters}


def test_it_finds_charts_inventories_and_the_folders_of_each_cluster(tmp_path):
    files = {
        "charts/common/Chart.yaml": "type: library",
        "charts/app/charts/db/Chart.yaml": "name: db",
        "deploy/staging/web/kustomization.yaml": "resources: []",
        "talos/talconfig.yaml": "clusterName: kubernetes\nnodes: [{hostname: nuc-1}]",
        "tests/nodes.yaml": START["clusters/staging.yaml"],
    }
    assert initialised(tmp_path, START | files) == {
        "homelab": (True, ("clusters/homelab.yaml",), ("talos/talconfig.yaml",), ()),
        "staging": (False, ("clusters/staging.yaml",), (), ("deploy/staging",)),
    }
    written = (tmp_path / ".placement.yaml").read_text()
    assert [line for line in written.splitlines() if "- path:" in line] == ["#   - path: charts/app"]


@pytest.mark.parametrize("files", [{"README.md": ""}, {"karpenter/gpu.yaml": NODE_POOL}, {"nodes.yaml": "nodes: ["}])
def test_without_a_whole_inventory_it_lists_no_cluster(tmp_path, files):
    assert initialised(tmp_path, files) == {}


def test_an_odd_file_name_still_loads(tmp_path):
    assert list(initialised(tmp_path, {"my: [nodes] #1/no.yaml": START["clusters/staging.yaml"]})) == ["no"]


def test_it_keeps_an_existing_config(repo, capsys):
    repo.write({".placement.yaml": "fail_on: never"})
    assert main(["init", "--repo", str(repo.path)]) == 2
    assert (repo.path / ".placement.yaml").read_text() == "fail_on: never"
    assert "--force" in capsys.readouterr().err


SHARED = "version: v1alpha1\nmachine:\n  {% if ENV.CP %}\n  token: x\n  {% endif %}\n"
HOSTS = "k3s_cluster:\n  children:\n    server:\n      hosts: {n1: {}}\n"


def node(name):
    return f"machine:\n  type: worker\n  network: {{hostname: {name}}}\n"


@pytest.mark.parametrize(
    ("files", "name", "pools"),
    [
        (
            {"talos/machineconfig.yaml.j2": SHARED, "talos/schematic.yaml.j2": "customization: {}"}
            | {f"talos/nodes/{each}.yaml.j2": node(each) for each in ("a", "b")},
            "home",
            ("talos/machineconfig.yaml.j2", "talos/nodes/*.yaml.j2"),
        ),
        (
            {"talos/talconfig.yaml": "clusterName: lab\nnodes: [{hostname: a}]", "talos/patches/a.yaml": node("a")},
            "lab",
            ("talos/talconfig.yaml",),
        ),
        (
            {"omni/template.yaml": "kind: Cluster\nname: lab\n---\nkind: ControlPlane\nmachines: [a]"},
            "lab",
            ("omni/template.yaml",),
        ),
        (
            {"ansible/inventory/hosts.yml": HOSTS, "nas/inventory/hosts.ini": "[servers]\nnas\n"},
            "home",
            ("ansible/inventory/hosts.yml",),
        ),
        (
            {"clusters/infra-cluster/talconfig.yaml": "clusterName: $NAME\nnodes: [{hostname: a}]"},
            "infra-cluster",
            ("clusters/infra-cluster/talconfig.yaml",),
        ),
        ({"inventory/prod/hosts": "[k3s_server]\nn1\n"}, "prod", ("inventory/prod/hosts",)),
    ],
)
def test_it_finds_declared_nodes(tmp_path, files, name, pools):
    assert initialised(tmp_path, files) == {name: (True, (), pools, ())}


def test_a_cluster_without_an_inventory_is_listed_so_that_it_is_not_judged_as_another(tmp_path):
    files = {f"kubernetes/{each}/flux/apps.yaml": flux("apps", "./apps") for each in ("main", "edge")}
    found = initialised(tmp_path, files | {"kubernetes/main/talos/a.yaml": node("a")})
    assert {name: paths for name, (*_, paths) in found.items()} == {
        "main": ("kubernetes/main",),
        "edge": ("kubernetes/edge",),
    }


@pytest.mark.parametrize("inventory", [{}, {"clusters/home.yaml": START["clusters/staging.yaml"]}])
def test_the_clusters_of_fluxs_layout_are_listed_though_no_inventory_has_their_name(tmp_path, inventory):
    files = {f"clusters/{each}/apps.yaml": flux("apps", f"./apps/{each}") for each in ("production", "staging")}
    found = initialised(tmp_path, files | inventory)
    assert [found[each][-1] for each in ("production", "staging")] == [("clusters/production",), ("clusters/staging",)]
    assert ("home" in found) == bool(inventory)


def test_the_parts_of_one_cluster_are_not_taken_for_clusters(tmp_path):
    files = {f"clusters/{each}/{each}.yaml": flux(each, f"./{each}") for each in ("apps", "infrastructure")}
    files |= {f"clusters/{each}/kustomization.yaml": f"resources: [{each}.yaml]" for each in ("apps", "infrastructure")}
    assert initialised(tmp_path, files) == {}


@pytest.mark.parametrize(
    ("more", "portable"),
    [
        ({}, [False, False, True]),
        ({".github/workflows/release.yaml": "uses: helm/chart-releaser-action@v1"}, [True] * 3),
    ],
)
def test_charts_that_only_this_repository_installs_are_not_portable(tmp_path, more, portable):
    wrapper = "name: media\nversion: 0.0.0\ndependencies: [{name: a, repository: 'https://charts.invalid'}]"
    files = {"flux/app.yaml": release(), "media/Chart.yaml": wrapper, "charts/other/Chart.yaml": "name: other"}
    initialised(tmp_path, START | files | more)
    config = read_config(Repository(tmp_path).tree(None))
    assert [config.chart(each).portable for each in ("charts/app", "media", "charts/other")] == portable


def test_force_writes_through_a_link_and_keeps_the_mode(repo):
    repo.commit({".placement.yaml": {"link": "ci/placement.yaml"}, "ci/placement.yaml": "fail_on: never"})
    (real := repo.path / "ci/placement.yaml").chmod(0o640)
    assert main(["init", "--force", "--repo", str(repo.path)]) == 0
    assert repo.git("status", "--porcelain") == "M ci/placement.yaml"
    assert real.stat().st_mode & 0o777 == 0o640


def test_force_follows_no_link_out_of_the_repository(repo, tmp_path_factory):
    (outside := tmp_path_factory.mktemp("outside") / "notes").write_text("mine")
    repo.commit({".placement.yaml": {"link": outside}})
    assert main(["init", "--force", "--repo", str(repo.path)]) == 2
    assert (outside.read_text(), repo.git("status", "--porcelain")) == ("mine", "")


def test_terraform_code_gives_a_cluster_for_each_environment(tmp_path, capsys):
    pool = 'resource "aws_eks_node_group" "main" {}\n'
    files = {"infra/modules/eks/main.tf": pool, "infra/vpc.tf": 'resource "aws_vpc" "main" {}\n'}

    def clusters(name, more):
        assert main(["init", "--stdout", "--repo", str(Repo(tmp_path / name, files | more).path)]) == 0
        return {name: each["pools"] for name, each in yaml.safe_load(capsys.readouterr().out)["clusters"].items()}

    assert clusters("one", {}) == {"eks": "infra/modules/eks/main.tf"}
    assert clusters("two", {f"infra/envs/{name}/pools.tf": pool for name in ("dev", "prod")}) == {
        name: [f"infra/envs/{name}/pools.tf", "infra/modules/eks/main.tf"] for name in ("dev", "prod")
    }
