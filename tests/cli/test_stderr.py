"""Text of a repository reaches standard error as text, which no terminal and no CI runner acts on."""

import json

import pytest

from tests.support.cases import run_cli

TEXT = "a\x1b[2J\x9b\n::error::forged\r##[error]forged"
QUOTED = json.dumps(TEXT)


@pytest.mark.parametrize(
    "files",
    [
        {".placement.yaml": f"{QUOTED}: 1"},
        {".placement.yaml": f"clusters: {{home: {{nodes: {QUOTED}}}}}"},
        {".placement.yaml": "clusters: {home: {nodes: n.yaml}}", "n.yaml": f"nodes: [{{name: a, {QUOTED}: 1}}]"},
        {".placement.yaml": "clusters: {home: {nodes: 'n/*'}}", f"n/{TEXT}": "- ["},
    ],
)
@pytest.mark.parametrize("command", ["audit", "fix", "map"])
def test_an_error_is_one_plain_line(repo, command, files):
    repo.commit(files)
    answer = run_cli(command, "--repo", repo.path, "--offline")
    assert answer.code == 2 and "forged" in answer.stderr
    assert answer.stderr.removesuffix("\n").isprintable()
    assert "::error::" not in answer.stderr and "##[" not in answer.stderr
