"""What stands in for the helpers of a library that is out of reach."""

import pytest
import yaml

from bot.placement.pod.constraints import UNKNOWN
from bot.render.helm import standins

MARK = f"# {UNKNOWN}"


@pytest.mark.parametrize(
    ("output", "meaning"),
    [
        (f"a:\n  {MARK}\nb: 1", {"a": {UNKNOWN: UNKNOWN}, "b": 1}),
        (f"a:\n{MARK}\nb: 1", {"a": {UNKNOWN: UNKNOWN}, "b": 1}),
        (f"a:\n{MARK}\n    b: 1", {"a": {UNKNOWN: UNKNOWN, "b": 1}}),
        (f"a:\n  - x: 1\n    y: 2\n  {MARK}", {"a": [{"x": 1, "y": 2}, UNKNOWN]}),
        (f"a:\n  {MARK}\n  - x", {"a": [UNKNOWN, "x"]}),
        (f"a:\n  - x: 1\n    {MARK}", {"a": [{"x": 1, UNKNOWN: UNKNOWN}]}),
        (f"a: 1\n  {MARK}", {"a": 1}),
        (f"---\n{MARK}\na: 1", {"a": 1}),
    ],
)
def test_comment_becomes_a_member_of_its_block(output, meaning):
    assert yaml.safe_load(standins.completed(output)) == meaning


@pytest.mark.parametrize(
    ("use", "body"),
    [
        ('name: {{ include "own" . }}', UNKNOWN),
        ('labels: {{ include "own" . | nindent 2 }}', f"\n{MARK}\n"),
        ('{{ $x := include "own" . | fromYaml }}', f"{UNKNOWN}: {UNKNOWN}"),
    ],
)
def test_form_follows_the_use_of_the_wrapper(use, body):
    wrapper = '{{- define "own" -}}\n{{- if .Values.a }}{{ end }}\n{{- include "kit.thing" . -}}\n{{- end }}\n'
    assert standins.helpers((wrapper + use).encode()).decode() == f'{{{{- define "kit.thing" }}}}{body}{{{{ end -}}}}\n'
