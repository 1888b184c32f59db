import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from bot.server.commands.ids import leading_ids
from bot.server.commands.overrides import values_of
from bot.server.commands.parser import Command, parse
from bot.support.errors import UserError

PIECES = [
    "/placement",
    " ack",
    " try",
    "/ok-to-test",
    "\n",
    "\n\n",
    "\r\n",
    "\r",
    "```",
    "~~~",
    "`",
    "> ",
    "- ",
    "    ",
]
PIECES += ["<!--", "-->", "<pre>", "===", "a", " ", "\t", "\0", "\x0c", "\u2028", "=", ".", "[0]", "{", "}", '"', "\\"]
comments = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
words = st.text("abcXYZ019-_", min_size=1, max_size=8)
quick = settings(max_examples=300, deadline=None, database=None)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("/placement", [Command("help")]),
        ("Thanks!\r\n  /Placement ACK a1b2c3  needs `USB` \r\n", [Command("ack", "a1b2c3  needs `USB`")]),
        ("/ok-to-test\n/placement recheck", [Command("ok-to-test"), Command("recheck")]),
        ("/placment recheck", [Command("recheck")]),
        ("/placement: help", [Command("help")]),
        ("/placement-bot fix.", [Command("fix")]),
        ("/ok-to-test thanks!", [Command("ok-to-test")]),
        ("@Some-Bot, please recheck!", [Command("recheck", mention="some-bot")]),
        ("@some-bot[bot] /placement audit", [Command("audit", mention="some-bot")]),
        ("/placement ack a1b2c3\nit never\nleaves home", [Command("ack", "a1b2c3", text_below="it never leaves home")]),
        ("/placement ack a1b2c3\n\nat home\n\nBye", [Command("ack", "a1b2c3", text_below="at home")]),
        ("/placement ack a1b2c3\n/placement audit", [Command("ack", "a1b2c3"), Command("audit")]),
        ("- a point\n/placement audit", [Command("audit")]),
        ("> quoted\n\n/placement audit", [Command("audit")]),
        ("/placement try a=1\n\n~~~yaml\nb: 2\n~~~", [Command("try", "a=1", "b: 2\n")]),
        ("/placement try\n```\nb: 2\n", [Command("try")]),
        ("/placement try\n```\nb: 2\nc: 3", [Command("try")]),
    ],
)
def test_a_command_is_a_line_of_its_own(body, expected):
    assert parse(body) == expected


@pytest.mark.parametrize(
    "body",
    [
        "say /placement audit",
        "/replacement audit",
        "/placement/values.yaml is wrong",
        "/retest",
        "`/placement audit`",
        "`code\n/placement audit\nstill code`",
        "    /placement audit",
        "> /placement audit",
        "> a quote that goes on\n/placement audit",
        "````\n```\n/placement audit\n````",
        "```\n/placement audit",
        "<!--\n/placement audit\n-->",
        "text <!--\n/placement audit\n-->",
        "<pre>\n\n/placement audit\n\n</pre>",
    ],
)
def test_quotes_code_and_hidden_text_hold_no_command(body):
    assert parse(body) == []


@seed(1)
@quick
@given(comments)
def test_whatever_is_quoted_or_fenced_holds_no_command(body):
    lines = body.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    assert parse("\n".join(f"> {line}" for line in lines)) == []
    fence = "`" * 100
    assert parse(f"{fence}\n{body}\n{fence}") == []


@seed(2)
@quick
@given(words, words, comments, st.sampled_from(["\n", "\r\n"]))
def test_a_first_line_is_read_whatever_follows(name, argument, rest, newline):
    first = parse(f"/placement {name} {argument}{newline * 2}{rest}")[0]
    assert (first.name, first.argument) == (name.lower(), argument)


@seed(3)
@quick
@given(comments)
def test_any_comment_gives_values_or_a_clear_error(body):
    for command in [*parse(body), Command("try", body, body)]:
        try:
            assert isinstance(values_of(command._replace(block=None)), dict)
            assert isinstance(values_of(command), dict)
        except UserError as error:
            assert str(error)


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("a.b=null a.c=true,d=3", {"a": {"b": None, "c": True}, "d": 3}),
        (r"nodeSelector.kubernetes\.io/os=linux", {"nodeSelector": {"kubernetes.io/os": "linux"}}),
        (
            "--set a={} b={x,y} c=[{key: k, operator: Exists}]",
            {"a": {}, "b": ["x", "y"], "c": [{"key": "k", "operator": "Exists"}]},
        ),
        ("t[0].key=k t[0].value='two words'", {"t": [{"key": "k", "value": "two words"}]}),
        ('`a="true"` b= c=007 d=x=y', {"a": "true", "b": "", "c": "007", "d": "x=y"}),
    ],
)
def test_words_are_read_as_helm_reads_them(argument, expected):
    assert values_of(Command("try", argument)) == expected


def test_words_are_laid_over_the_block():
    assert values_of(Command("try", "a.b=2", "a: {b: 1, c: 1}\n")) == {"a": {"b": 2, "c": 1}}


@pytest.mark.parametrize("argument", ["word", "a..b=1", "a.=1", "=1", "a[999999]=1", "a." * 300 + "a=1"])
def test_a_word_that_sets_nothing_is_refused(argument):
    with pytest.raises(UserError):
        values_of(Command("try", argument))


@pytest.mark.parametrize(
    ("text", "ids", "rest"),
    [
        ("A1B2C3.", ["a1b2c3"], ""),
        ("`a1b2c3`, d4e5f6 and abcdef: at home", ["a1b2c3", "d4e5f6", "abcdef"], "at home"),
        ("id a1b2c3 - facade only", ["a1b2c3"], "facade only"),
        ("a1b2c3 facade only", ["a1b2c3"], "facade only"),
        ("", [], ""),
    ],
)
def test_ids_are_read_as_people_type_them(text, ids, rest):
    assert leading_ids(text, {"abcdef"}) == (ids, rest)
