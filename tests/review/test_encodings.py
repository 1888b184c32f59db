"""A byte that is not UTF-8, which Helm accepts in a template, changes no finding."""

import pytest

from tests.support.repos import rules_of

TEMPLATE = "charts/app/templates/pod.yaml"
POD = b"""\
%b
apiVersion: v1
kind: Pod
metadata: {name: pinned}
spec:
  containers: [{name: main, image: "main:1"}]
  %b
  nodeSelector:
    example.com/pool: worker
"""
COMMENT = b"{{- /* caf\xe9 */}}"


@pytest.mark.parametrize("comments", [(COMMENT, b""), (b"", COMMENT)], ids=["far", "beside the constant"])
def test_a_latin_1_comment_keeps_the_finding_its_line_and_its_patch(repo, comments):
    review = repo.propose({TEMPLATE: POD % comments})

    assert rules_of(review) == ["hardcoded", "home-only"]
    assert review.findings[0].location == (TEMPLATE, 9)
    repo.git("apply", "-", stdin=review.findings[0].fix.patch)
    assert COMMENT in (repo.path / TEMPLATE).read_bytes()
    assert "hardcoded" not in rules_of(repo.propose({}))
