import io
import os
import re

import pytest

from bot.report.progress import progress
from bot.report.terminal import as_text
from tests.report.reviews import INCIDENT, review, saying
from tests.support.loopback import eventually


class Screen(io.StringIO):
    """Keeps what is written, and is as wide as a real pseudo-terminal."""

    def __init__(self, descriptor):
        super().__init__(newline="")
        self.fileno = lambda: descriptor
        self.isatty = lambda: os.isatty(descriptor)


@pytest.fixture
def screen(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    ends = os.openpty()
    yield Screen(ends[1])
    for end in ends:
        os.close(end)


def test_a_terminal_gets_the_same_words_in_colour(screen):
    coloured = as_text(INCIDENT, screen)
    assert "\x1b[1;31mFailed" in coloured
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == as_text(INCIDENT, io.StringIO())


@pytest.mark.parametrize(("name", "value"), [("NO_COLOR", "1"), ("TERM", "dumb")])
def test_colour_can_be_refused(screen, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert "\x1b" not in as_text(INCIDENT, screen)


def test_no_control_character_of_a_chart_reaches_the_terminal():
    text = as_text(saying("a\x1b]0;title\x07\x9b2J\r\u202e\udc80b"), io.StringIO())
    assert text.replace("\n", "").isprintable()
    assert r"a\x1b]0;title\x07\x9b2J \u202e\udc80b" in text


def test_no_line_is_a_command_to_a_ci_runner():
    text = as_text(saying("::error::x\n::add-mask::y ##[error]z"), io.StringIO())
    assert not re.search(r"(?m)^\s*::|##\[", text)


def test_finding_no_source_is_said_plainly():
    text = as_text(review(base=None, sources=(), notices=("No chart was found.",)), io.StringIO())
    assert text == "No chart was found.\nNothing to review\n"


def test_progress_shows_before_the_first_source_is_done_and_erases_itself(screen):
    with progress(screen, delay=0) as show:
        eventually(lambda: "Working" in screen.getvalue())
        show(1, 2, "charts/\x1bweb")
        eventually(lambda: "1 of 2 sources done: charts/\\x1bweb" in screen.getvalue())
    assert screen.getvalue().endswith("\r\x1b[K")
    assert "\n" not in screen.getvalue()


def test_progress_is_silent_on_a_short_run_and_in_a_pipe(screen):
    pipe = io.StringIO()
    with progress(screen, delay=3600) as first, progress(pipe, delay=0) as second:
        first(1, 2, "charts/web")
        second(1, 2, "charts/web")
    assert screen.getvalue() == pipe.getvalue() == ""
