"""Text from a pull request stays text, for GitHub's own parser and for a real Gitea."""

import random
import re
from html.parser import HTMLParser

import cmarkgfm
from cmarkgfm.cmark import Options
from hypothesis import given
from hypothesis import strategies as st

from bot.report.escaping import prose
from bot.report.markdown import MARKER, explanation, inline_comments, summary, trial
from tests.report.reviews import explaining, saying
from tests.support.loopback import request
from tests.support.projects import GiteaProject

TRICKS = [
    *"@owner @org/team #1 !1 GH-1 owner/repo#1 0123abc0123abc owner@example.com :smile: &#64;owner".split(),
    *"http://example.com www.example.com [a](b) ![a](b) [^1] [[a]] <http://a.b> [!NOTE]".split(),
    *r"<b> </details> </sub> <!-- --> $a$ $$ \(a\) \[a\] /ok-to-test".split(),
    *r"` `` ``` ~~~ ~~a~~ *a* __a__ | \| \ 1. --- = a word ( ) ' . , ü".split(),
    *["fixes #1", "[a]: b", "<img src=x>", MARKER, "\n/placement recheck", "\r/lgtm", "\n```\n"],
    *["\n", "\n\n", "\u2028", "\x00", "\x1b", "\u202e", "\t", " ", "    ", "# ", "> ", "- ", "1. ", ": ", "[ ] "],
]
TEXTS = st.lists(st.sampled_from(TRICKS) | st.characters(), min_size=1, max_size=6).map("".join)


class Page(HTMLParser):
    """The elements of a page that are not code, and its text outside code."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.prose, self.depth = [], "", 0
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        if not self.depth and tag not in ("code", "p") and ("class", "emoji") not in attrs:
            self.tags.append(tag)
        self.depth += tag == "code"
        if "math" in dict(attrs).get("class", ""):
            self.tags.append("math")

    def handle_endtag(self, tag):
        self.depth -= tag == "code"

    def handle_data(self, data):
        self.prose += " " if self.depth else data


def comments(text):
    each = saying(text)
    inline = inline_comments(each, suggestions=False)[0].body
    body = summary(each, limit=None, commands=False).removeprefix(MARKER)
    return "\n".join([body, inline, trial(each, None), explanation([explaining(text)], None)])


def assert_inert(text, to_html, expected):
    markdown = comments(text)
    assert "<!--" not in markdown
    assert not re.search(r"(?m)^\s*/", markdown)
    assert markdown.replace("\n", "").replace("\t", "").replace("\u200b", "").isprintable()
    page = Page(to_html(markdown))
    assert page.tags == expected, text
    assert not re.search(r"[@#$\\<\[]|!\d|://|www\.|GH-\d|[0-9a-f]{7}|:\w+:", page.prose), text


def github(markdown):
    return cmarkgfm.github_flavored_markdown_to_html(
        markdown, options=Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
    )


GITHUB_TAGS = Page(github(comments("plain"))).tags


@given(TEXTS.filter(str.strip))
def test_no_text_adds_an_element_or_a_reference_on_github(text):
    assert_inert(text, github, GITHUB_TAGS)


def test_no_text_adds_an_element_or_a_reference_on_gitea(gitea):
    project = GiteaProject(gitea, {"README.md": "charts"}, bot="writer")
    project.api("POST", "/issues", {"title": "Something to refer to"})

    def to_html(markdown):
        fields = {"Text": markdown, "Mode": "comment", "Context": project.name}
        authorization = {"Authorization": f"token {gitea.tokens['owner']}"}
        return request("POST", f"{gitea.url}/api/v1/markdown", fields, authorization)[1].decode()

    assert Page(to_html(r"\@owner #1 $a$")).tags == ["a", "a", "math"], "unescaped text should be seen to act"
    expected, seeded = Page(to_html(comments("plain"))).tags, random.Random(1)
    for text in filter(str.strip, TRICKS + ["".join(seeded.choices(TRICKS, k=4)) for _ in range(40)]):
        assert_inert(text, to_html, expected)


def test_plain_words_stay_prose_and_code_stays_code():
    text = "`a.io/b=c` is on 3 of 5 nodes (the chart's default), so use `null`; it isn't set."
    assert prose(text) == text


def test_a_word_that_could_act_is_shown_whole_as_code():
    assert prose("ask @owner about <b>") == "ask `@owner` about `<b>`"


def test_a_reason_in_ordinary_words_stays_prose():
    text = "It\N{RIGHT SINGLE QUOTATION MARK}s “fine” — node-1 & friends move at 10:30 -> ok (really!), thanks! 👍"
    assert prose(text) == text
