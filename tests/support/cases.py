"""The cases in tests/cases: small pull requests with the findings that they must give.

`base` is laid over `_start.yaml` and `head` over that; null deletes a file. `meanwhile` lands on the base branch after
the pull request was cut. Each entry of `findings` must match one finding, and any other new or resolved warning or
error fails the case unless `may` lists its rule.
"""

import contextlib
import io
import json
import os
import subprocess
from typing import NamedTuple

import yaml

from bot.cli import main
from tests.support.repos import CASES, START, Repo

ALL = {
    name: case
    for file in sorted(CASES.glob("[!_]*.yaml"))
    for name, case in yaml.safe_load(file.read_text(encoding="utf-8")).items()
}


class Answer(NamedTuple):
    code: int
    stdout: str
    stderr: str


def run_cli(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = main([str(each) for each in arguments])
    return Answer(code, out.getvalue(), err.getvalue())


def build(case, folder):
    outside = folder / "outside.txt"
    outside.write_text("outside-marker\n")

    def files(side):
        return {
            path: {"link": outside} if isinstance(text, dict) else text for path, text in case.get(side, {}).items()
        }

    repo = Repo(folder / "repo", START | files("base"))
    repo.git("branch", "change")
    if "meanwhile" in case:
        repo.commit(files("meanwhile"))
    repo.git("checkout", "-q", "change")
    if "move" in case:
        (repo.path / case["move"][1]).parent.mkdir(parents=True, exist_ok=True)
        repo.git("mv", *case["move"])
    repo.commit(files("head"))
    return repo


def check(repo, *flags):
    return run_cli("check", "--repo", repo.path, "--base=main", "--head=change", "--format=json", "--offline", *flags)


def assert_holds(expect, answer, repo):
    assert answer.code in _as_list(expect["exit"]), answer.stderr
    assert not [text for text in expect.get("never", []) if text in answer.stdout + answer.stderr]
    assert all(text in answer.stderr for text in expect.get("stderr", [])), answer.stderr
    if answer.code == 2:
        return
    report = json.loads(answer.stdout)
    for key in {"changes", "skipped"} & expect.keys():
        assert bool(report[key]) == (expect[key] == "some"), report[key]
    left = list(report["findings"])
    for want in expect.get("findings", []):
        matching = [each for each in left if _is_about(want, each)]
        assert matching, f"{want} is not among {left}"
        left.remove(matching[0])
        _assert_finding(want, matching[0], repo, report)
    loud = [each for each in left if each["status"] != "existing" and each["severity"] != "note"]
    assert [each for each in loud if each["rule"] not in expect.get("may", [])] == []


def _as_list(value):
    return value if isinstance(value, list) else [value]


def _is_about(want, finding):
    return (
        finding["rule"] in _as_list(want["rule"])
        and finding["status"] == want.get("status", "new")
        and (finding["severity"] == "note") == (want.get("severity") == "note")
        and all(finding[key] == want[key] for key in {"workload", "source"} & want.keys())
    )


def _helm(chart, *flags, stdin=""):
    command = [os.environ["PLACEMENT_HELM"], "template", str(chart), *flags]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, check=True).stdout


def _defaults(chart):
    """What the chart renders by default. None if the very fault keeps it from rendering."""
    with contextlib.suppress(subprocess.CalledProcessError):
        return list(yaml.safe_load_all(_helm(chart)))


def _assert_finding(want, finding, repo, report):
    for key in {"severity", "clusters"} & want.keys():
        assert finding[key] == want[key]
    assert all(text in finding["message"] for text in want.get("says", [])), finding["message"]
    if "at" in want:
        path, text = want["at"]
        assert finding["location"]["path"] == path
        assert text in (repo.path / path).read_text(encoding="utf-8").splitlines()[finding["location"]["line"] - 1]
    chart = repo.path / finding["source"]
    if clears := want.get("fix_clears"):
        files = [f"--values={chart / name}" for name in clears.get("with", [])]
        rendered = _helm(chart, *files, "--values=-", stdin=json.dumps(finding["fix"]["values"]))
        assert clears["text"] not in rendered
        assert clears.get("keeps", "") in rendered
    if want.get("patch_resolves"):
        defaults = _defaults(chart)
        repo.git("apply", "-", stdin=finding["fix"]["patch"])
        for path, text in filter(None, [want.get("patch_keeps")]):
            assert text in (repo.path / path).read_bytes().decode()
        repo.commit({})
        after = json.loads(check(repo).stdout)
        assert not {each["rule"] for each in after["findings"] if each["status"] == "new"} & {
            finding["rule"],
            "render-failed",
        }
        patched = list(yaml.safe_load_all(_helm(chart)))
        assert defaults in (None, patched)
        assert len(after["skipped"]) <= len(report["skipped"])
        repo.git("reset", "-q", "--hard", "HEAD~1")
