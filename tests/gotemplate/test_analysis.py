"""Where templates read a value, and which settings make their conditions hold."""

import pytest

from bot.gotemplate import conditions, parser, walker
from bot.gotemplate.fields import field_of, is_preset, misspelt_field
from bot.gotemplate.symbols import BUILT_IN, OPAQUE
from bot.model.rendering import Template, Templating
from bot.placement.pod.constraints import FILLER
from bot.support import records
from bot.support.cache import Cache
from bot.support.values import MISSING, dotted


def analysed(text, helpers=""):
    templates = (Template("app/templates/pod.yaml", text, "pod.yaml"), Template("app/templates/_a.tpl", helpers, "a"))
    return walker.analyse(Templating((), templates, {}, (), "", {}, {}), everything=True)


def printed(text, helpers=""):
    return {dotted(use.path) for use in analysed(text, helpers).uses if use.printed}


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("{{ toYaml .Values.a.b | nindent 2 }}", {"a.b"}),
        ("{{ with .Values.a }}{{ .b }}{{ end }}", {"a.b"}),
        ("{{ with .Values.a }}{{ $.Values.b }}{{ end }}", {"b"}),
        ("{{ range $name, $job := .Values.jobs }}{{ $job.image }}{{ end }}", {"jobs.*.image"}),
        ('{{ index .Values "a-b" "c" }}', {"a-b.c"}),
        ('{{ dig "a" "b" "" .Values }}', {"a.b"}),
        ("{{ (.Values.a | default .Values.b).c }}", {"a.c", "b.c"}),
        ("{{ $x := .Values.a }}{{ if .Values.on }}{{ $x = .Values.b }}{{ end }}{{ $x }}", {"a", "b"}),
        ("{{ toYaml .Values.a | sha256sum }}", set()),
        ("{{/* {{ .Values.a }} */}}", set()),
        ("{{ if .Values.a }}x{{ end }}", set()),
    ],
)
def test_printed_values(text, paths):
    assert printed(text) == paths


def test_value_is_followed_through_a_helpers_argument():
    helper = '{{ define "pod" }}{{ toYaml .part.nodeSelector }}{{ end }}'
    assert printed('{{ include "pod" (dict "part" .Values.web) }}', helper) == {"web.nodeSelector"}


def test_helper_that_calls_itself_ends():
    assert printed('{{ include "a" . }}', '{{ define "a" }}{{ .Values.x }}{{ include "a" . }}{{ end }}') == {"x"}


@pytest.mark.parametrize(
    ("text", "may_print_all"),
    [
        ('kind: Pod\nspec:\n  containers: []\n  {{- include "kit.rest" . | nindent 2 }}', True),
        ('kind: Pod\nspec:\n  affinity: {{- include "kit.rest" . | nindent 4 }}', True),
        ('kind: Pod\nmetadata:\n  name: {{ include "kit.rest" . }}', False),
        ('kind: Ingress\n{{ include "kit.rest" . }}', False),
    ],
)
def test_missing_helper_may_print_any_value_only_where_placement_can_stand(text, may_print_all):
    assert bool(analysed(text).printing(("affinity",))) is may_print_all


@pytest.mark.parametrize(
    ("condition", "given", "settings"),
    [
        (".Values.on", {"on": True}, {}),
        (".Values.on", {"on": False}, {("on",): True}),
        ("not .Values.pin", {"pin": {"a": "b"}}, {("pin",): MISSING}),
        ("and .Values.a .Values.b", {"a": True, "b": ""}, {("b",): FILLER}),
        ('eq .Values.mode "ha"', {"mode": "one"}, {("mode",): "ha"}),
        ('has .Values.mode (list "a" "b")', {"mode": ""}, {("mode",): "a"}),
        ("gt (len .Values.jobs) 0", {"jobs": []}, {("jobs",): [conditions.ENTRY]}),
        ("and .Values.on (not .Values.on)", {"on": False}, None),
    ],
)
def test_settings_that_make_a_condition_hold(condition, given, settings):
    (span,) = (each for each in analysed(f"{{{{ if {condition} }}}}x{{{{ end }}}}").spans if not each.is_action)
    assert conditions.satisfying(span.place.guards, given) == settings


def test_else_if_shares_its_parents_end():
    block, after = parser.parse("{{ if .a }}1{{ else if .b }}2{{ else }}3{{ end }}\nafter")
    assert [each.text for each in block.otherwise[0].otherwise] == ["3"]
    assert after.text == "\nafter"


@pytest.mark.parametrize(
    ("name", "field"),
    [
        ("extraTolerations", "tolerations"),
        ("linuxNodeSelector", "nodeSelector"),
        ("priorityClassName", "priorityClassName"),
        ("sessionAffinity", None),
        ("enableTopologySpreadConstraints", None),
    ],
)
def test_field_that_a_name_promises(name, field):
    assert field_of((name,)) == field


def test_slips_and_presets():
    assert misspelt_field("tolarations") == "tolerations"
    assert is_preset(("nodeAffinityPreset",), {"type": "hard", "key": "disk"})
    assert not is_preset(("podAntiAffinityPreset",), "")


def test_a_stored_analysis_is_the_same_and_needs_no_walk(tmp_path, monkeypatch):
    text = (
        'kind: Pod\n{{ $pod := .Values.pod }}{{ with $pod.nodeSelector }}{{ toYaml . }}{{ include "gone" $ }}{{ end }}'
    )

    def analysed(text):
        templating = Templating((), (Template("app/templates/pod.yaml", text, None),), {}, (), "", {}, {})
        found = walker.analyse(templating, True, Cache(tmp_path))
        return [(use.path, use.printed, use.place.dot, dict(use.place.variables)) for use in found.uses]

    walked = analysed(text)
    assert analysed(text.replace("pod }}", "other }}")) != walked
    monkeypatch.setattr(walker, "_analyse", None)
    assert walked and analysed(text) == walked


def test_the_constants_of_an_analysis_are_themselves_when_read_back():
    assert records.loads(records.dumps([OPAQUE, BUILT_IN])) == [OPAQUE, BUILT_IN]
