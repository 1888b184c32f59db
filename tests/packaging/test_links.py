"""The manual's links lead somewhere, and it names every page, command and flag."""

import argparse
import re
from importlib import import_module
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from bot.cli import COMMANDS

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def targets(page):
    """The file and the anchor of each link and picture that stays inside the project."""
    inline = (each for block in tokens(page) for each in block.children or ())
    addresses = filter(None, (each.attrGet("href") or each.attrGet("src") for each in inline))
    parts = (each.partition("#") for each in addresses if "://" not in each)
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in parts]


def anchors(page):
    blocks = tokens(page)
    headings = (blocks[index + 1].content for index, each in enumerate(blocks) if each.type == "heading_open")
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_and_anchor_resolves(page):
    broken = [(file, at) for file, at in targets(page) if not file.exists() or (at and at not in anchors(file))]
    assert broken == []


def test_the_readme_links_every_page():
    assert set(ROOT.glob("docs/*.md")) <= {file for file, _ in targets(ROOT / "README.md")}


@pytest.mark.parametrize("command", COMMANDS)
def test_each_flag_has_a_help_text_and_is_in_the_manual(command):
    manual = "".join(page.read_text() for page in PAGES)
    parser = argparse.ArgumentParser(add_help=False)
    import_module(f"bot.cli.{command}").configure(parser)
    assert f"`{command}" in (ROOT / "docs/cli.md").read_text()
    for flag in (each for each in parser._actions if each.option_strings):
        assert flag.help, flag.option_strings
        assert any(re.search(rf"[ `]{name}\b", manual) for name in flag.option_strings), flag.option_strings
