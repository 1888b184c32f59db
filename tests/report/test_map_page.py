"""The page of `map --format html`, in a real browser."""

import re

import pytest

from tests.support.cases import run_cli
from tests.support.estates import HOST, estate, node, workload
from tests.support.firefox import firefox_up, show

MARKUP = "\"'></script><img src=x><b id=planted>"


@pytest.fixture(scope="module")
def browser():
    with firefox_up() as driver:
        yield driver


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("map")
    size = {"cpu": 4, "memory": "8Gi"}
    nodes = [node(f"worker-{at:03}", {"pool": f"p{at % 2}"}, allocatable=size) for at in range(499)]
    objects = [
        workload("web"),
        workload("db", nodeSelector={"pool": "p1"}),
        workload(MARKUP, nodeSelector={"gpu": MARKUP}),
    ]
    broken = {"chart/Chart.yaml": "apiVersion: v2\nname: a\nversion: 1.0.0\n", "chart/templates/a.yaml": "{{ end }}"}
    odd = node(MARKUP, {HOST: "odd"}, taints=["a=b:NoSchedule"], allocatable=size)
    repo = estate(folder / "repo", [*nodes, odd], objects, broken)
    answer = run_cli("map", "--repo", repo.path, "--format=html")
    assert (answer.code, answer.stderr) == (0, "")
    (folder / "map.html").write_text(answer.stdout, encoding="utf-8")
    return folder / "map.html"


def texts(browser, selector):
    return [each.text for each in browser.find_elements("css selector", selector) if each.is_displayed()]


def test_each_cell_has_its_reason_and_each_node_its_room(browser, page):
    show(browser, page)
    assert texts(browser, "tbody tr:nth-child(2) td") == [
        "249 of 500",
        "has the untolerated taint a=b:NoSchedule",
        "lack pool=p1",
        "✓ fits",
    ]
    browser.find_element("css selector", "summary").click()
    assert "worker-002 4 cpu, 8Gi memory in all" in " ".join(texts(browser, "details[open]")[0].split())
    assert texts(browser, "#not-checked li")[0].startswith("chart: it does not render")


def test_the_filter_leaves_the_rows_with_all_its_words(browser, page):
    show(browser, page)
    browser.find_element("id", "trouble").click()
    assert (texts(browser, ".share"), len(texts(browser, "#not-checked li"))) == (["0 of 500"], 1)
    browser.find_element("id", "trouble").click()
    browser.find_element("id", "words").send_keys("APPS pool=p1\n")
    assert texts(browser, ".share, output") == ["1 of 3 rows", "249 of 500"]


def test_text_of_the_repository_stays_text_and_nothing_is_loaded(browser, page):
    show(browser, page)
    assert browser.find_elements("css selector", "img, #planted") == []
    assert all(MARKUP in texts(browser, each)[0] for each in ("tbody th", ".nodes", "tbody code"))
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert not re.search(r"https?:|url\(|@import", page.read_text())


def test_a_phone_needs_no_sideways_scrolling(browser, page):
    show(browser, page, width=360)
    edges = "return [...document.querySelectorAll('td, th, li, input')].map(e => e.getBoundingClientRect().right)"
    assert max(browser.execute_script(edges)) <= 360
    assert len(texts(browser, "[data-nodes]")) == 9


def luminance(colour):
    shares = [int(each) / 255 for each in re.findall(r"\d+", colour)[:3]]
    linear = [each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in shares]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_follows_the_colour_scheme_with_the_contrast_of_wcag_aa(browser, page, scheme):
    show(browser, page, scheme=scheme)
    for selector in ("body", ".yes", ".no_node .no"):
        element = browser.find_element("css selector", selector)
        text, ground = (luminance(element.value_of_css_property(each)) for each in ("color", "background-color"))
        lighter, darker = (text, ground) if scheme == "dark" else (ground, text)
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5
