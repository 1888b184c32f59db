import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.cases import run_cli
from tests.support.repos import Repo

PRIVATE = {"charts/app/values.yaml": "nodeSelector:\n  example.com/pool: worker\n"}
POD = (
    "apiVersion: v1\nkind: Pod\nmetadata: {name: NAME}\nspec:\n  containers: [{name: a, image: a}]\n  nodeName: nuc-1\n"
)
PINNED = {f"charts/app/templates/{name}.yaml": POD.replace("NAME", name) for name in ("backup", "import")}


def test_check_defaults_to_the_working_tree_against_the_default_branch(repo, monkeypatch):
    repo.write(PRIVATE)
    monkeypatch.chdir(repo.path / "charts")
    answer = run_cli("check")
    assert (answer.code, "home-only" in answer.stdout) == (0, True)
    assert run_cli("check", "--fail-on=warning").code == 1


def test_a_bare_repository_is_audited_at_its_head(repo, tmp_path):
    repo.commit(PINNED)
    repo.git("clone", "-q", "--bare", ".", str(tmp_path / "bare"))
    assert run_cli("audit", "--repo", tmp_path / "bare").code == 1
    assert run_cli("audit", "--repo", tmp_path / "bare", "--fail-on=never").code == 0


def test_the_config_flag_replaces_the_repositorys_file(repo, tmp_path):
    repo.commit(PRIVATE | {".placement.yaml": "broken"})
    (tmp_path / "other.yaml").write_text("fail_on: warning\n")
    assert run_cli("audit", "--repo", repo.path, "--config", tmp_path / "other.yaml").code == 1


def test_finding_no_chart_is_said_plainly(tmp_path):
    repo = Repo(tmp_path / "repo", {"README.md": "Nothing here.\n"})
    for command in ("audit", "check"):
        assert "No Helm chart" in run_cli(command, "--repo", repo.path).stdout


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--base=nope", 'no commit is called "nope"'),
        ("--config=gone.yaml", "gone.yaml: no such file"),
        ("--repo=/", "not a git"),
    ],
)
def test_what_cannot_run_exits_with_2_and_the_cause(repo, flag, cause):
    answer = run_cli("check", "--repo", repo.path, flag)
    assert (answer.code, cause in answer.stderr) == (2, True)


def test_check_imports_nothing_of_the_server(repo):
    repo.write(PRIVATE)
    script = "import sys; from bot.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script, "check", "--repo", repo.path], text=True)
    modules = set(printed.splitlines()[-1].split())
    assert "bot.review.run" in modules
    assert not modules & {"bot.server", "bot.forges", "aiohttp", "dbos", "jinja2", "rattler"}


def test_fix_applies_patches_that_share_a_file_and_keeps_its_comments(repo):
    repo.commit(PINNED | {"charts/app/values.yaml": "\ufeff# Keep me.\r\nnodeSelector: {}  # And me.\r\n"})
    assert run_cli("fix", "--repo", repo.path).stderr.count("Fixed hardcoded") == 2
    values = (repo.path / "charts/app/values.yaml").read_bytes().decode()
    assert values.startswith("\ufeff# Keep me.\r\nnodeSelector: {}  # And me.\r\n")
    assert "null" in values
    assert values.count("\n") == values.count("\r\n")
    assert run_cli("audit", "--repo", repo.path).code == 0


def test_a_dry_run_prints_the_diff_of_the_chosen_finding_and_changes_nothing(repo):
    findings = repo.audit(PINNED).findings
    chosen = next(each for each in findings if (each.rule, each.workload) == ("hardcoded", "Pod/import"))
    diff = run_cli("fix", "--repo", repo.path, "--dry-run", chosen.id).stdout
    assert repo.git("status", "--porcelain") == ""
    repo.git("apply", "-", stdin=diff)
    assert [each.workload for each in repo.audit().failing] == ["Pod/backup"]
    assert run_cli("fix", "--repo", repo.path, "000000").code == 2


def test_the_documented_json_and_python_examples_hold(repo, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs/cli.md").read_text()
    repo.propose(PRIVATE)
    monkeypatch.chdir(repo.path)
    printed = json.loads(run_cli("check", "--format=json").stdout)
    documented = json.loads(re.search(r"```json\n(.*?)```", page, re.S)[1])
    assert documented | {"base": printed["base"], "head": printed["head"]} == printed
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1])
    assert capsys.readouterr().out == "home-only charts/app/values.yaml:2\n"


def test_the_terminal_gives_a_rules_remedy_once(repo):
    repo.write({"charts/app/values.yaml": "a: {tolerations: []}\nb: {tolerations: []}\n"})
    printed = run_cli("check", "--repo", repo.path).stdout
    assert (printed.count("warning: ignored-value"), printed.count("correct its path")) == (2, 1)
