import io
import re

import pytest

from bot.model.review import ClusterSentence, Fix, Hunk, Location, Severity, Status, Wording
from bot.report.diffs import changed_lines
from bot.report.markdown import MARKER, audit_reply, explanation, inline_comments, summary, trial
from bot.report.terminal import as_text
from bot.report.verdict import status_line
from tests.report.reviews import (
    CHANGE,
    DEPRECATED,
    FIXED,
    HARDCODED,
    HELPERS,
    HOME_ONLY,
    INCIDENT,
    REVIEWS,
    SKIP,
    explaining,
    review,
    saying,
    stranded,
    words_of,
)


def unfolded(each):
    return summary(each, limit=65_536).partition("<details")[0]


def test_verdict_then_cause_then_effect_then_fix():
    text = unfolded(INCIDENT)
    parts = [
        MARKER,
        "1 workload will stay Pending on `staging`",
        "It is a constant",
        "| staging |",
        "Capacity",
        "```diff",
    ]
    assert [text.index(part) for part in parts] == sorted(text.index(part) for part in parts)


def test_findings_on_one_line_are_told_once_with_each_rule_and_id():
    text = unfolded(INCIDENT)
    assert text.count("requires") == 1
    assert "`hardcoded` id `a1b2c3` · `home-only` id `d4e5f6`" in text


def test_a_sentence_that_the_table_repeats_is_left_to_the_table():
    message = "It is stuck on `staging`. On `staging` the nearest is `code14.nl/pool=worker`. On `staging` it had `a`."
    sentences = (
        ClusterSentence("staging", "On `staging` the nearest is `code14.nl/pool=worker`.", in_table=True),
        ClusterSentence("staging", "On `staging` it had `a`.", in_table=False),
    )
    each = review(HOME_ONLY._replace(message=message, summary="It is stuck on `staging`.", sentences=sentences))
    assert "It is stuck on `staging`. On `staging` it had `a`.\n" in unfolded(each)
    assert message in inline_comments(each, suggestions=False)[0].body


def test_another_fault_on_the_same_line_keeps_its_message():
    assert "which is deprecated" in unfolded(
        review(HARDCODED, DEPRECATED._replace(status=Status.NEW, location=HARDCODED.location))
    )


def test_the_fix_of_the_incident_is_told_unfolded():
    text = unfolded(FIXED)
    assert "Hardcoding resolved, placement unchanged" in text
    assert "The default still matches only `homelab`" in text
    assert "```yaml\nworker:\n  nodeSelector: null\n```" in text


def test_fifty_stranded_workloads_fit_on_one_screen_and_keep_their_ids():
    each = REVIEWS["relabelled"]
    assert len(unfolded(each).splitlines()) < 25
    assert "50 workloads will stay Pending" in unfolded(each)
    assert all(finding.id in summary(each, limit=65_536) for finding in each.findings)


def test_a_rule_s_remedy_is_given_once():
    assert summary(review(*stranded(5)), limit=None).count(words_of("unschedulable")["remedy"]) == 1


def test_an_acknowledged_finding_stays_visible_with_who_and_why():
    assert "by `owner`: it never leaves home" in unfolded(REVIEWS["acknowledged"])
    assert inline_comments(REVIEWS["acknowledged"], suggestions=True) == []


def test_what_was_not_rendered_is_never_called_unchanged():
    each = REVIEWS["unchecked"]
    assert "unchanged" not in summary(each, limit=None)
    assert status_line(each) == "Not fully checked: charts/web: the dependency redis is out of reach"
    assert "Not fully checked" in unfolded(review(HARDCODED, skipped=(SKIP,)))


def test_rules_link_to_the_docs_only_when_their_address_is_known(monkeypatch):
    monkeypatch.delenv("PLACEMENT_DOCS_URL", raising=False)
    assert "](" not in unfolded(INCIDENT)
    monkeypatch.setenv("PLACEMENT_DOCS_URL", "https://forge.example/docs/")
    assert "[`hardcoded`](https://forge.example/docs/rules.md#hardcoded)" in unfolded(INCIDENT)


def test_a_line_at_head_links_to_its_page():
    text = summary(INCIDENT, limit=None, file_url=lambda path, line: f"https://forge.example/{path}#L{line}")
    assert f"[`{HELPERS}:41`](https://forge.example/{HELPERS}#L41)" in text


def test_the_welcome_and_the_commands_are_optional():
    assert re.search("(?s)Welcome.*/placement recheck", summary(INCIDENT, limit=None, welcome=True))
    assert not re.search("Welcome|/placement", summary(INCIDENT, limit=None, commands=False))


def test_the_least_important_part_goes_first_and_is_named():
    old = [DEPRECATED._replace(location=Location("values.yaml", line)) for line in range(1, 501)]
    text = summary(review(HARDCODED, *old, changes=(CHANGE,)), limit=5000)
    assert 4700 < len(text.encode()) <= 5000
    assert "```diff" in text and "Placement changes (1)" in text
    shown = text.count("which is deprecated")
    assert f"Left out to fit the size limit: {500 - shown} existing findings, the commands." in text


@pytest.mark.parametrize("limit", [150, 600, 2000, 65_536])
def test_any_review_keeps_its_verdict_within_the_limit(limit):
    text = summary(review(*stranded(3000), *saying("ü" * 5000).findings[2:]), limit=limit)
    assert len(text.encode()) <= limit
    assert text.startswith(f"{MARKER}\n### ❌ 3000 workloads")
    assert text.count("<details") == text.count("</details>")


def test_a_fix_of_one_hunk_is_a_suggestion_over_its_lines():
    (comment,) = inline_comments(INCIDENT, suggestions=True)
    assert (comment.path, comment.first, comment.last, comment.ids) == (HELPERS, 40, 41, ("a1b2c3", "d4e5f6"))
    assert f"```suggestion\n{HARDCODED.fix.hunks[0].text}\n```" in comment.body


@pytest.mark.parametrize(
    ("hunks", "suggestions"),
    [
        (HARDCODED.fix.hunks, False),
        (HARDCODED.fix.hunks * 2, True),
        ((Hunk("values.yaml", 41, 41, "a: b\n"),), True),
        ((Hunk(HELPERS, 41, 41, "a: <!-- b\n"),), True),
        ((Hunk(HELPERS, 41, 41, "a: b\n" * 100),), True),
    ],
    ids=["not on GitHub", "two hunks", "another file", "altered by escaping", "too long"],
)
def test_any_other_fix_is_a_diff(hunks, suggestions):
    finding = HARDCODED._replace(fix=HARDCODED.fix._replace(hunks=hunks))
    (comment,) = inline_comments(review(finding), suggestions=suggestions)
    assert (comment.first, comment.last) == (41, 41)
    assert "```diff" in comment.body and "```suggestion" not in comment.body


@pytest.mark.parametrize(("text", "block"), [("", ""), ("a\n\n\nb\n", "a\n\n\nb\n\n")])
def test_a_suggestion_neither_adds_nor_loses_a_blank_line(text, block):
    finding = HARDCODED._replace(fix=HARDCODED.fix._replace(hunks=(Hunk(HELPERS, 40, 41, text),)))
    assert f"```suggestion\n{block}```" in inline_comments(review(finding), suggestions=True)[0].body


def test_a_patch_is_shown_as_its_changed_lines():
    patch = "--- a/a.yaml\n+++ b/a.yaml\n@@ -3,6 +3,7 @@\n x\n--- y\n z\n+w\n 1\n 2\n 3\n+v\n"
    patch += "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+n\n"
    assert changed_lines(patch) == ["@@ a.yaml:4 @@", "--- y", " z", "+w", "@@ a.yaml:9 @@", "+v", "@@ new:1 @@", "+n"]


@pytest.mark.parametrize(
    ("each", "line"),
    [
        (review(), "Placement unchanged"),
        (review(HARDCODED._replace(rule="some-later-rule", wording=Wording())), "1 new finding: some-later-rule"),
        (review(base=None), "No findings in 1 source"),
        (review(changes=(CHANGE,)), "Placement changes for 1 workload, no new findings"),
        (INCIDENT, "1 workload will stay Pending on staging: hardcoded node.webgrip.io/pool at _helpers.tpl:41"),
        (
            review(HOME_ONLY._replace(wording=HOME_ONLY.wording._replace(stranded="find no node"))),
            "1 workload will find no node on staging: ",
        ),
        (
            review(HOME_ONLY._replace(fits=(), severity=Severity.WARNING)),
            "1 workload can run only on one site's nodes: ",
        ),
        (
            review(HARDCODED._replace(rule="render-failed", **words_of("render-failed"), fits=(), fix=Fix())),
            "charts/worker does not render: ",
        ),
        (
            review(DEPRECATED._replace(status=Status.NEW)),
            "1 deprecated label in use: deprecated-label",
        ),
    ],
)
def test_the_status_gives_the_verdict_and_its_cause(each, line):
    assert status_line(each).startswith(line)


def test_the_status_is_one_short_line():
    line = status_line(saying("a\nb\x00" * 100))
    assert len(line) == 140 and line.isprintable()


def test_a_trial_opens_its_changes_and_is_no_summary():
    text = trial(review(changes=(CHANGE,)), 65_536)
    assert "<details open><summary>Placement changes" in text
    assert MARKER not in text
    assert "They reach no placement field of `charts/worker`" in trial(review(), 65_536)


def test_an_explanation_has_each_constraint_its_origin_and_each_node():
    text = explanation([explaining("x")], 65_536)
    assert "| nodeSelector | `x` | the value `x` at `x:3` |" in text
    assert "| `x` | ✅ fits |\n| `x` | 🚫 x |" in text


def test_a_long_explanation_loses_nodes_before_workloads():
    text = explanation([explaining("first", nodes=5000), explaining("second")], 4000)
    assert len(text.encode()) <= 4000
    assert re.search(r"(?s)Left out to fit the size limit: 4\d\d\d nodes.*### `second`", text)


def test_a_long_status_keeps_its_file_and_line():
    assert status_line(review(HARDCODED._replace(subject="a" * 200))).endswith("… at _helpers.tpl:41")


def test_only_a_finding_that_fails_the_check_gets_a_cross():
    passing = review(HARDCODED, *stranded(1), fail_on=None)
    assert "❌" not in summary(passing, limit=None) + inline_comments(passing, suggestions=False)[0].body


def test_an_audit_never_says_that_a_finding_does_not_fail():
    text = audit_reply(INCIDENT._replace(base=None), None)
    assert text.startswith("### Audit: ")
    assert not re.search(f"Does not fail|Passes|{MARKER}", text)


def comment_and_terminal(each):
    return summary(each, limit=None), as_text(each, io.StringIO())


def settling(*ids):
    return HARDCODED._replace(fix=HARDCODED.fix._replace(settles=ids))


def test_a_trial_does_not_ask_to_apply_a_patch():
    assert "placement-bot fix" not in trial(review(HARDCODED), None)


def test_a_patch_says_whether_the_check_then_passes_and_else_what_remains():
    for text in comment_and_terminal(review(settling("a1b2c3", "d4e5f6"), HOME_ONLY)):
        assert "With it the check passes." in text
    for text in comment_and_terminal(review(settling("a1b2c3"), HOME_ONLY)):
        assert "check passes" not in text and "id `d4e5f6` must be dealt with too" in text
    for text in comment_and_terminal(review(settling("a1b2c3"), skipped=(SKIP,), fail_unchecked=True)):
        assert "still fails on what was not checked" in text


def test_several_patches_are_offered_once():
    other = HARDCODED._replace(id="b", location=Location("a", 1), fix=Fix(patch="other", settles=("b",)))
    text = unfolded(review(settling("a1b2c3"), other))
    assert text.count("/placement fix") == 1
    assert "to commit the 2 patches. With them the check passes." in text


def test_a_patch_for_findings_on_several_lines_is_shown_once():
    other = DEPRECATED._replace(status=Status.NEW, source=HARDCODED.source, fix=HARDCODED.fix)
    for text in comment_and_terminal(review(HARDCODED, other)):
        assert text.count("toJson") == 1
        assert "which is deprecated" in text and re.search(r"patch above, for (id `)?a1b2c3", text)


def test_an_override_names_its_file_and_advice_has_yaml_to_copy():
    fix = Fix({"a": None}, advice="Select by that.", values_files=("values-staging.yaml",), example={"affinity": "b"})
    for text in comment_and_terminal(review(HOME_ONLY._replace(fix=fix))):
        assert "in `values-staging.yaml`" in text and "affinity: b\n" in text
    for text in comment_and_terminal(review(HOME_ONLY._replace(fix=fix._replace(values={"a": fix.example})))):
        assert text.count("affinity: b") == 1


def test_what_one_line_of_a_library_mends_in_many_charts_is_told_once_at_that_line():
    unread = HARDCODED._replace(workload=None, fits=(), message="The value is read by no template.")
    findings = [
        unread._replace(id=f"{at:06x}", source=f"charts/app{at}", location=Location(f"charts/app{at}/values.yaml", 1))
        for at in range(25)
    ]
    for text in comment_and_terminal(review(*findings)):
        shown = text.partition("<details")[0]
        assert (shown.count("read by no template"), shown.count("toJson"), shown.count("values.yaml")) == (1, 1, 0)
        assert f"{HELPERS}:40`" in shown or f"{HELPERS}:40: error" in shown
        assert "`charts/app1`" in shown
