import io
import json

from bot.model.review import Review, Skip
from bot.report.data import as_json
from bot.report.gaps import by_cause
from bot.report.markdown import summary
from bot.report.terminal import as_text


def many(reason, unchecked=True):
    return [Skip(f"app-{at}", reason.replace("N", str(at)), unchecked) for at in range(20)]


OFFLINE = many("the chart `app 1.N.0` was not rendered: it comes from `host-N`, and this run is offline")


def test_one_cause_takes_one_line_that_says_what_to_do():
    review = Review("a" * 40, "b" * 40, skipped=tuple(OFFLINE))
    for text in (summary(review, limit=None), as_text(review, io.StringIO())):
        [line] = [each for each in text.splitlines() if "offline" in each]
        assert "and 16 more" in line and "PLACEMENT_CHART_DIR" in line
    assert len(json.loads(as_json(review))["skipped"]) == 20


def test_causes_that_need_another_remedy_stay_apart():
    skips = [
        *many("it demands `a`, `bN` and N more, so it was rendered with made-up values", unchecked=False),
        *many("the chart `cN` was not rendered: add `one.example` to `PLACEMENT_CHART_HOSTS`"),
        *many("the chart `cN` was not rendered: add `two.example` to `PLACEMENT_CHART_HOSTS`"),
        *many("it does not render with `vN`: `appN/a.yaml:N: nil pointer evaluating interface`"),
        *many("it does not render with `vN`: `appN/a.yaml:N: mapping values are not allowed here`"),
    ]
    assert [gap.reason for gap in by_cause(skips)] == [each.reason for each in (*skips[20::20], skips[0])]


def test_a_few_sources_each_keep_their_own_reason():
    assert [gap.reason for gap in by_cause(OFFLINE[:3])] == [each.reason for each in OFFLINE[:3]]


def test_one_cause_takes_one_line_within_a_source_too():
    [gap] = by_cause(each._replace(source="apps") for each in OFFLINE)
    assert gap.reason.endswith("Likewise 19 more")
