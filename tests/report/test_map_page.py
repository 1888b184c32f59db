"""The page of `map --format html`, in a real browser."""

import base64
import io
import re

import pytest
from pypdf import PdfReader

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
        workload("ai", nodeSelector={HOST: "worker-001"}),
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
    assert texts(browser, "tbody tr:nth-child(3) td") == [
        "249 of 500",
        "has the untolerated taint a=b:NoSchedule, lacks pool=p1",
        "lack pool=p1",
        "✓ fits",
        "✓ fits",
    ]
    assert texts(browser, "summary") == ["p0 (250 nodes)", "p1 (248 of 249)"]
    browser.find_element("css selector", "summary").click()
    assert "worker-002 4 cpu, 8Gi memory in all" in " ".join(texts(browser, "details[open]")[0].split())
    assert texts(browser, "#not-checked li")[0].startswith("chart: it does not render")


def typed(browser, words):
    browser.find_element("id", "words").clear()
    browser.find_element("id", "words").send_keys(words)
    return texts(browser, ".share")


def test_only_trouble_keeps_a_workload_with_one_node_and_the_headline_links_to_it(browser, page):
    show(browser, page)
    browser.find_element("id", "trouble").click()
    assert (texts(browser, ".share"), len(texts(browser, "#not-checked li"))) == (["0 of 500", "1 of 500"], 1)
    browser.find_element("partial link text", "only one node").click()
    assert texts(browser, "tr:target .remark") == ["one node: it runs only on worker-001"]
    browser.find_element("partial link text", "1 source not fully checked").click()
    assert len(texts(browser, "section:target li")) == 1


def test_the_filter_finds_names_and_nodes_and_no_word_of_a_reason(browser, page):
    show(browser, page)
    assert typed(browser, "ai") == ["1 of 500"]  # though every row says "taint"
    assert typed(browser, "APPS db\n") == ["249 of 500"] and texts(browser, "output") == ["1 of 4 rows"]
    assert typed(browser, "worker-002") == ["499 of 500"]
    assert typed(browser, "lack") == typed(browser, "(") == []


def test_a_row_leads_to_its_line_and_the_filter_survives_back(browser, page):
    browser.get(page.as_uri())
    typed(browser, "db")
    path, line = browser.find_element("partial link text", "apps/all.yaml").get_attribute("href").split("#L")
    assert path.endswith("/apps/all.yaml")
    assert (page.parent / "repo/apps/all.yaml").read_text().splitlines()[int(line) - 1].strip() == "pool: p1"
    browser.get("about:blank")
    browser.back()
    assert texts(browser, ".share") == ["249 of 500"]
    browser.refresh()
    assert texts(browser, ".share") == ["249 of 500"]


def test_it_prints_every_row(browser, tmp_path):
    repo = estate(tmp_path, [node("a")], [workload(f"w{at}") for at in range(120)])
    (tmp_path / "map.html").write_text(run_cli("map", "--repo", tmp_path, "--format=html").stdout, encoding="utf-8")
    browser.get((repo.path / "map.html").as_uri())
    pages = PdfReader(io.BytesIO(base64.b64decode(browser.print_page()))).pages
    assert len(set(re.findall(r"Deployment/w\d+", "".join(each.extract_text() for each in pages)))) == 120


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
    assert len(texts(browser, "[data-nodes]")) == 16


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
