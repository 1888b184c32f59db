import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.support import yamlio
from bot.support.errors import FileError
from bot.support.text import decode


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[("y", True), ("off", False), ("0755", 493), ("0o17", 15), ("08", 8), ("1e3", 1000.0), ("~", None)],
        *[("1:30", "1:30"), ("2024-13-45", "2024-13-45"), ("=", "="), ("<<", "<<"), ("'yes'", "yes")],
    ],
)
def test_scalars_are_read_as_helm_reads_them(text, value):
    assert yamlio.load_all(f"key: {text}", "f") == [{"key": value}]


def test_the_last_key_wins_over_earlier_and_merged_ones():
    assert yamlio.load_all("a: &a {x: 1, z: 1}\nb: {x: 2, <<: *a, x: 3}", "f")[0]["b"] == {"x": 3, "z": 1}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_alike_however_it_was_saved(encoding):
    data = "---\r\n---\r\nnaam: één\r\n---\r\n".encode(encoding)
    assert yamlio.load_all(decode(data, "f"), "f") == [{"naam": "één"}]


def test_a_syntax_error_names_the_file_and_line():
    with pytest.raises(FileError, match=r"^values\.yaml:3: not valid YAML"):
        yamlio.load_all("a:\n  b: 1\n c: 2\n", "values.yaml")


@pytest.mark.parametrize(
    "text",
    [
        "[" * 100_000,
        "- " * 100_000 + "x",
        "".join(" " * level + "a:\n" for level in range(1000)),
        "a: &a [*a]",
        "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40)),
        "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 2000)),
    ],
    ids=["brackets", "dashes", "indents", "cycle", "doubling", "chain"],
)
def test_depth_and_alias_expansion_are_refused(text):
    with pytest.raises(FileError, match=r"limit|depth"):
        yamlio.load_all(text, "f")


@given(st.sampled_from(["y", "n", "1e3", "0o17", "08", "on", "null", ""]) | st.text("01e.:-_xyno ", max_size=6))
def test_text_is_written_so_that_it_stays_text(text):
    assert yamlio.load_all(yamlio.dump({"key": text}), "f") == [{"key": text}]


def test_an_alias_means_the_latest_anchor_of_its_name():
    text = "a: &port 1\nb: *port\nc: &port [yes]\nd: *port\n"
    assert yamlio.load_all(text, "x.yaml") == [{"a": 1, "b": 1, "c": [True], "d": [True]}]
