import subprocess

import pytest

from bot.downloads.references import GitRef, remote_base
from bot.downloads.versions import newest, satisfies
from bot.support import tools

VERSIONS = "0.0.3 0.0.4 0.2.3 0.2.9 0.3.0 1.0.0 1.2.0 1.2.3-rc.2 1.2.3-rc.10 1.2.3 v1.2.4 1.3.0+b7 1.10.0 2.0.0".split()
RANGES = [
    *"* 1 1.2 1.x 1.2.x 1.2.3 =1.2.3 v1.2.4 !=1.2.3 !=1.2 >1 >1.2 >1.2.3 >=1.2 <1.2 <1.2.3 <=1.2 <=1.x".split(),
    *"~1 ~1.2 ~1.2.3 ~>1.2 ^1.2.3 ^1.x ^0.2.3 ^0.0.3 ^0.0 ^0 >=1.2.3-0 ~1.2.3-rc.3 >=0.0.0-0".split(),
    *(">= 1.2, < 2", ">=1.0.0 <1.3.0", "1.0 - 1.2.3", "0.2.x || ^2", ">=1.2.3-rc.1 <1.3.0"),
]


def test_ranges_mean_what_they_mean_to_helm(tmp_path):
    pairs = [(version, each) for version in VERSIONS for each in RANGES]
    (tmp_path / "templates").mkdir()
    (tmp_path / "Chart.yaml").write_text("{apiVersion: v2, name: ranges, version: 1.0.0}")
    checks = "".join(f' {{{{ semverCompare "{each}" "{version}" }}}}' for version, each in pairs)
    (tmp_path / "templates/all.yaml").write_text(f"all:{checks}")
    answers = subprocess.check_output([tools.find("helm"), "template", tmp_path], text=True).split("all:")[1].split()
    assert [pair for pair, answer in zip(pairs, answers, strict=True) if satisfies(*pair) != (answer == "true")] == []


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ("", "2.0.0"),
        ("1.x", "1.10.0"),
        ("1.2.4", "v1.2.4"),
        (">1.2.3-0 <1.2.3", "1.2.3-rc.10"),
        ("3", None),
        ("?", None),
    ],
)
def test_the_newest_in_range_is_chosen(wanted, found):
    assert newest(["latest", *VERSIONS], wanted) == found


@pytest.mark.parametrize(
    ("entry", "base"),
    [
        ("github.com/org/repo/config/default?ref=v1", GitRef("https://github.com/org/repo", "config/default", "v1")),
        ("https://git.invalid/a/b/c//deploy?version=v2", GitRef("https://git.invalid/a/b/c", "deploy", "v2")),
        ("https://git.invalid/a/b/c.git/deploy", GitRef("https://git.invalid/a/b/c.git", "deploy")),
        ("https://git.invalid/org/repo", GitRef("https://git.invalid/org/repo")),
        ("https://git.invalid/org/repo/releases/download/v1/all.yaml", None),
    ],
)
def test_a_kustomize_address_names_a_repository_or_a_file(entry, base):
    assert remote_base(entry) == base
