"""What a chart's maintainer is told of values that are missing, gone or only documented, and the patches for them."""

import pytest

from bot.experiments.patches.readme import add_row
from bot.experiments.values.documented import documented
from bot.git import Repository
from bot.gotemplate.slips import at_opening_line
from bot.model.patches import Entry
from bot.model.rendering import RenderFailure, Template
from bot.model.review import Location, Status
from bot.report.items import sort
from bot.report.markdown import inline_comments
from bot.review.fix.versions import version_reminder
from bot.server.commands.fixing import _reply
from bot.support import yamlio
from bot.support.errors import FileError
from tests.report.reviews import HARDCODED
from tests.review.test_patches import VALUES, mended, patches, pod, text
from tests.support.repos import START, rules_of

TEMPLATES = "charts/app/templates"


def placed(section):
    return [f"{field}: {{{{ toJson .Values.{section}.{field} }}}}" for field in ("nodeSelector", "tolerations")]


def new_rules(review):
    return [each.rule for each in review.with_status(Status.NEW)]


def test_workloads_without_values_are_one_item_with_the_hook_first_and_one_patch(repo):
    hook = {
        path: each.replace("name: z}", "name: z, annotations: {helm.sh/hook: pre-install}}")
        for path, each in pod("z").items()
    }
    both = {f"{TEMPLATES}/both.yaml": "---\n".join([*pod("b", *placed("b")).values(), *pod("c").values()])}
    values = {VALUES: "b: {nodeSelector: {}, tolerations: []}\n"}
    repo.commit({f"{TEMPLATES}/web.yaml": None})
    review = repo.propose(values | hook | both | pod("a", "nodeSelector: {kubernetes.io/os: linux}"))
    (item,) = sort(review).new
    assert (item.lead.workload, item.others, len(patches(review))) == ("Pod/z", ["Pod/a", "Pod/c"], 1)
    assert len(inline_comments(review, suggestions=False)) == 1
    assert new_rules(mended(repo, review)) == []
    assert yamlio.load_all(text(repo, VALUES), "")[0]["a"] == {
        "nodeSelector": {"kubernetes.io/os": "linux"},
        "tolerations": [],
        "affinity": {},
    }


def test_a_value_that_may_hold_any_field_of_the_pod_is_enough(repo):
    assert (
        new_rules(
            repo.propose(
                {VALUES: "{}", f"{TEMPLATES}/web.yaml": None}
                | pod("a", "{{- with .Values.more }}{{ toYaml . | nindent 2 }}{{ end }}")
            )
        )
        == []
    )


def test_a_value_that_continues_a_list_of_the_pod_is_not_enough(repo):
    more = ["{{- with .Values.extraVolumes }}", "{{- toYaml . | nindent 2 }}", "{{- end }}"]
    files = {VALUES: "{}", f"{TEMPLATES}/web.yaml": None} | pod("a", "volumes:", "- {name: a, emptyDir: {}}", *more)
    assert new_rules(repo.propose(files)) == ["no-placement-value"]


def test_a_renamed_value_gets_a_patch_that_reads_both_names(repo):
    repo.commit({VALUES: "old: {nodeSelector: {}, tolerations: []}\n"} | pod("a", *placed("old")))
    review = repo.propose({VALUES: "new: {nodeSelector: {}, tolerations: []}\n"} | pod("a", *placed("new")))
    assert rules_of(review) == ["value-removed"] * 2
    assert "now reads `new.nodeSelector`" in review.findings[0].message
    assert rules_of(mended(repo, review)) == []


def test_a_dead_section_is_told_once(repo):
    review = repo.propose({VALUES: "gone: {image: a, nodeSelector: {}, tolerations: [], affinity: {}}\n"})
    assert ["section `gone`" in each.message for each in review.findings] == [True]


def test_empty_values_that_no_pod_takes_are_removed_with_their_rows(repo):
    readme, table = "charts/app/README.md", "| Key | Default |\n|---|---|\n| `gone.image` | a |\n"
    values = "gone:\n  image: a\n  # -- Where it runs\n  nodeSelector: {}\n  tolerations: []\n"
    review = repo.propose({VALUES: values, f"{readme}.gotmpl": "", readme: table + "| `gone.tolerations` | [] |\n"})
    assert new_rules(mended(repo, review)) == []
    assert (text(repo, VALUES), text(repo, readme)) == ("gone:\n  image: a\n", table)


def test_a_dead_value_that_somebody_filled_in_is_not_removed(repo):
    review = repo.propose({VALUES: "gone:\n  image: a\n  tolerations: [{operator: Exists}]\n"})
    assert (new_rules(review), patches(review)) == (["ignored-value"], [])


def test_a_field_that_is_printed_twice_loses_one(repo):
    block = ["{{- with .Values.a.nodeSelector }}", "nodeSelector: {{ toJson . }}", "{{- end }}"]
    review = repo.propose({VALUES: "a: {nodeSelector: {}, tolerations: []}"} | pod("a", *block, placed("a")[1], *block))
    assert "stand twice" in review.findings[0].message
    assert new_rules(mended(repo, review)) == []
    assert text(repo, f"{TEMPLATES}/a.yaml").count("nodeSelector:") == 1


def deployment(name, *lines, strategy=""):
    spec = "".join(f"      {line}\n" for line in ("containers: [{name: a, image: a}]", *lines))
    return {
        f"{TEMPLATES}/{name}.yaml": f"apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: {name}}}\nspec:\n"
        f"{strategy}  selector: {{matchLabels: {{app: {name}}}}}\n"
        f"  template:\n    metadata: {{labels: {{app: {name}}}}}\n    spec:\n{spec}"
    }


@pytest.mark.parametrize(
    ("strategy", "file"),
    [
        ("", f"{TEMPLATES}/db.yaml"),
        ("  strategy:\n    type: RollingUpdate\n    rollingUpdate: {maxSurge: 1}\n", f"{TEMPLATES}/db.yaml"),
        ("  strategy: {{ toJson .Values.db.strategy }}\n", VALUES),
    ],
)
def test_a_deployment_with_a_claim_is_offered_recreate(repo, strategy, file):
    claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: c}\nspec: {accessModes: [ReadWriteOnce]}"
    files = deployment(
        "db", "volumes: [{name: c, persistentVolumeClaim: {claimName: c}}]", *placed("db"), strategy=strategy
    )
    values = "db:\n  nodeSelector: {}\n  tolerations: []\n  strategy: {}\n"
    review = repo.propose(files | {VALUES: values, f"{TEMPLATES}/claim.yaml": claim})
    assert new_rules(review) == ["volume-conflict"]
    assert new_rules(mended(repo, review)) == []
    assert "type: Recreate" in text(repo, file)


@pytest.mark.parametrize("own", ["", ", tolerations: []"])
def test_a_workload_that_takes_another_components_value_gets_its_own(repo, own):
    values = f"api: {{nodeSelector: {{}}, tolerations: []}}\ndb: {{nodeSelector: {{}}{own}}}\n"
    files = deployment("api", *placed("api")) | deployment("db", placed("db")[0], placed("api")[1])
    review = repo.propose(files | {VALUES: values})
    assert [("`db.tolerations`" in each.message, each.severity.name) for each in review.findings] == [
        (True, "WARNING" if own else "NOTE")
    ]
    assert new_rules(mended(repo, review)) == []
    assert "(.Values.db.tolerations | default .Values.api.tolerations)" in text(repo, f"{TEMPLATES}/db.yaml")


def test_a_default_class_of_one_site_is_cleared(repo):
    values = "a:\n  nodeSelector: {}\n  tolerations: []\n  priorityClassName: ours # why\n"
    files = pod("a", *placed("a"), "priorityClassName: {{ .Values.a.priorityClassName }}")
    review = repo.propose(files | {VALUES: values})
    assert new_rules(review) == ["home-only-class"]
    assert new_rules(mended(repo, review)) == []
    assert text(repo, VALUES) == values.replace("ours", "null")


def test_a_chart_renders_with_a_section_that_has_no_default_switched_off(repo):
    lines = ["{{- if .Values.a.pin.enabled }}", "nodeSelector:", "  {{ .Values.a.pin.key }} : b", "{{- end }}"]
    review = repo.propose({VALUES: "a: {size: 1}\n"} | pod("a", *lines) | pod("b"))
    assert "Pod/b" in [each.workload for each in review.findings if each.rule == "no-placement-value"]


def test_a_default_that_breaks_a_switched_off_template_is_found(repo):
    values = "a: {enabled: false, nodeSelector: {kubernetes.io/os: linux}, tolerations: []}\n"
    files = pod("a", "nodeSelector: {{ toYaml .Values.a.nodeSelector }}", placed("a")[1])
    switched = {path: f"{{{{- if .Values.a.enabled }}}}\n{each}{{{{- end }}}}\n" for path, each in files.items()}
    (finding,) = repo.propose(switched | {VALUES: values}).findings
    assert "`a.nodeSelector` breaks the render" in finding.message
    assert "a.enabled=true" in finding.message


@pytest.mark.parametrize(
    "files",
    [
        {
            VALUES: "a: {size: 1}\n",
            "charts/app/README.md": "| Key | Default |\n|---|---|\n| `a.priorityClassName` | |\n",
        },
        {VALUES: "a:\n  size: 1\n  # priorityClassName: high\n"},
    ],
)
def test_a_value_that_is_only_documented_has_to_work(repo, files):
    review = repo.propose(files | pod("a", "hostname: a{{ .Values.a.size }}", "tolerations: [{operator: Exists}]"))
    assert rules_of(review) == ["ignored-value"]
    assert "priorityClassName" in review.findings[0].message
    assert rules_of(mended(repo, review)) == []


def test_a_value_is_probed_in_the_shape_of_its_comment(repo):
    one = pod(
        "a", "{{- with .Values.a.tolerations }}", "tolerations: [{key: {{ .key }}, operator: Exists}]", "{{- end }}"
    )
    assert rules_of(repo.propose({VALUES: "a:\n  tolerations:\n"} | one)) == []
    assert rules_of(repo.propose({VALUES: "a:\n  tolerations:\n  # - key: gpu\n"})) == ["ignored-value"]


def test_comments_are_read_with_their_sections_and_lists(repo):
    values = """\
workers: []
# - name: a
#   tolerations:
#     - key: gpu
podSpec: {}
# nodeSelector: {}
web:
  # tolerations: which taints the pods tolerate
  # affinity: {}
"""
    tree = Repository(repo.path).tree(repo.commit({VALUES: values}))
    assert set(documented(tree, VALUES)) == {
        ("workers", 0, "tolerations"),
        ("podSpec", "nodeSelector"),
        ("web", "affinity"),
    }


@pytest.mark.parametrize(
    "lines",
    [
        ["{{- if .Values.a.nodeSelector }}", "tolerations: {{ toJson .Values.a.tolerations }}", "{{- end }}"],
        ["{{- with .Values.a.tolerations }}", "tolerations: {{ toJson .Values.a.tolerations }}", "{{- end }}"],
    ],
)
def test_a_wrong_condition_and_a_wrong_dot_get_a_patch(repo, lines):
    review = repo.propose({VALUES: "a: {nodeSelector: {}, tolerations: []}\n"} | pod("a", placed("a")[0], *lines))
    assert rules_of(review) == ["ignored-value"]
    assert rules_of(mended(repo, review)) == []


def test_a_constant_class_in_a_claim_that_is_switched_off_gets_a_patch(repo):
    claim = "{{ if .Values.on }}\nkind: PersistentVolumeClaim\napiVersion: v1\nmetadata: {name: a}\n"
    claim += "spec:\n  storageClassName: attic\n{{ end }}\n"
    review = repo.propose({f"{TEMPLATES}/claim.yaml": claim})
    assert rules_of(review) == ["hardcoded"]
    assert rules_of(mended(repo, review)) == []


@pytest.mark.parametrize(
    "labels", ["app: a\n      helm.sh/chart: app-{{ .Chart.Version }}", '{{- include "labels" . | nindent 6 }}']
)
def test_only_a_new_selector_loses_its_version(repo, labels):
    files = {
        f"{TEMPLATES}/_labels.tpl": '{{- define "labels" -}}\n'
        "app: a\nhelm.sh/chart: app-{{ .Chart.Version }}\n{{- end }}\n",
        f"{TEMPLATES}/a.yaml": f"""\
apiVersion: apps/v1
kind: Deployment
metadata: {{name: a}}
spec:
  selector:
    matchLabels:
      {labels}
  template:
    metadata:
      labels: {{{{- include "labels" . | nindent 8 }}}}
    spec:
      containers: [{{name: a, image: a}}]
      nodeSelector: {{{{ toJson .Values.nodeSelector }}}}
      tolerations: {{{{ toJson .Values.tolerations }}}}
""",
    }
    review = repo.propose(files)
    assert (rules_of(review), patches(repo.audit())) == (["unstable-selector"], [])
    assert rules_of(mended(repo, review)) == []


@pytest.mark.parametrize(
    ("table", "at", "row"),
    [
        (
            ["| Key | Type | Default | Description |", "|-|-|-|-|", "| a | int | `1` | |", "| z | int | `1` | |"],
            3,
            "| b.tolerations | list | `[]` | Taints. |",
        ),
        (
            ["Parameter | Description | Default", "--- | --- | ---", "`b.size` | Size | `1`", "`a` | A | `1`"],
            3,
            "| `b.tolerations` | Taints. | `[]` |",
        ),
    ],
)
def test_a_new_value_gets_a_row_in_the_form_of_the_table(table, at, row):
    lines = list(table)
    add_row(lines, Entry("values.yaml", ("b", "tolerations"), [], "Taints."))
    assert lines == [*table[:at], row, *table[at:]]


@pytest.mark.parametrize(
    ("command", "wants"), [("ct lint", True), ("ct lint --check-version-increment=false", False), ("helm lint", False)]
)
def test_a_version_is_asked_for_only_where_ci_checks_it(repo, command, wants):
    tree = Repository(repo.path).tree(repo.commit({".github/workflows/ci.yml": f"run: {command}\n"}))
    assert bool(version_reminder(tree, [VALUES])) == wants


@pytest.mark.parametrize(("kind", "times"), [("committed", 1), ("by-hand", 1), ("moved", 0)])
def test_the_reply_to_fix_asks_once_for_a_new_version(kind, times):
    asking = HARDCODED._replace(fix=HARDCODED.fix._replace(reminder="Raise the version."))
    reply = _reply(kind, commit="a" * 40, obstacle="fork", block="", findings=[HARDCODED, asking, asking])
    assert reply.count("Raise the version.") == times


@pytest.mark.parametrize("slip", ["{x: 1", "[x, y", '"x', "'x", "{x: [1, 2}"])
@pytest.mark.parametrize("rest", ["c: 1\nd: 2\n", "c: {e: 1}\nd: \"it\"\nf: 'is'\n", ""])
def test_an_unclosed_bracket_or_quote_in_yaml_is_blamed_on_its_own_line(slip, rest):
    with pytest.raises(FileError, match=r"^f:2: .*is not closed"):
        yamlio.load_all(f"a: [1] # isn't {{\nb: {slip}\n{rest}", "f")


def test_a_missing_comma_is_not_blamed_on_the_bracket():
    with pytest.raises(FileError, match=r"^f:3: "):
        yamlio.load_all('{\n"a": "x"\n"b": "y"\n}', "f")


@pytest.mark.parametrize(
    "slip", ["a: {{ .Values.a", "{{- if .Values.a }}", "a: {b: {{ .Values.a }}", 'a: "{{ .Values.a }}', "a: [b"]
)
def test_an_unclosed_part_of_a_template_is_blamed_on_its_own_line(repo, slip):
    (finding,) = repo.propose(pod("a", slip, "hostname: a", 'subdomain: "b"', "c: {{ .Release.Name }}")).findings
    assert (finding.location.line, "this line" in finding.message) == (6, True)


def test_an_end_belongs_to_the_block_with_its_indent():
    template = Template("t", "{{ if .a }}\n  {{ with .b }}\n  x\n{{ end }}\n", "t")
    failure = RenderFailure("unexpected EOF", Location("t", 5), is_syntax=True)
    assert at_opening_line(failure, [template]).location.line == 2


def test_no_patch_moves_a_running_workload_that_a_value_misses(repo):
    database = text(repo, f"{TEMPLATES}/web.yaml").partition("      {{- with")[0].replace("web", "db")
    files = {f"{TEMPLATES}/db.yaml": database}
    assert patches(repo.propose(files))
    review = repo.propose({VALUES: "nodeSelector: {kubernetes.io/arch: amd64}\n"})
    assert [each.fix for each in review.findings if each.rule == "ignored-value"] == [None]


def test_entries_of_a_list_may_change_places_between_values_files(repo):
    ((path, each),) = pod("each", "tolerations: {{ toJson .tolerations }}").items()
    template = "{{ range .Values.pods }}\n---\n" + each.replace("name: each", "name: {{ .name }} ") + "{{ end }}"
    files = {VALUES: "pods: [{name: a}]\n", "charts/app/values-two.yaml": "pods: [{name: b}, {name: a}]\n"}
    guarded = template.replace(
        "  tolerations: {{ toJson .tolerations }}",
        "  {{- with .tolerations }}\n  tolerations: {{ toJson . }}\n  {{- end }}",
    )
    assert rules_of(repo.propose(files | {path: guarded})) == []


def test_a_missing_librarys_block_may_be_printed_through_with(repo):
    template = "charts/app/templates/web.yaml"
    labels = (
        '  labels:\n    a: b\n    {{- with include "lib.labels" . }}\n    {{- . | nindent 4 }}\n    {{- end }}\nspec:'
    )
    library = "dependencies: [{name: lib, version: 1.0.0, repository: https://charts.example}]\n"
    files = {
        template: START[template].replace("spec:", labels, 1),
        "charts/app/Chart.yaml": START["charts/app/Chart.yaml"] + library,
    }
    repo.commit(files)
    assert new_rules(repo.propose({"charts/app/values.yaml": "nodeSelector: {disk: ssd}\n"})) == ["home-only"]
