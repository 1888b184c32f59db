import pytest

from bot.git import Changed, Repository
from bot.git.tree import glob_matches
from bot.support import limits
from bot.support.errors import FileError, UserError
from tests.support.repos import Repo


def tree_of(tmp_path, files):
    return Repository(Repo(tmp_path / "repo", files).path).tree("main")


def test_links_to_files_and_folders_resolve_inside_the_repository(tmp_path):
    tree = tree_of(tmp_path, {"lib/a.txt": "a", "app/lib": {"link": "../lib"}, "app/b.txt": {"link": "lib/a.txt"}})
    assert tree.under("app") == {"b.txt": "lib/a.txt", "lib/a.txt": "lib/a.txt"}
    assert tree.read("app/b.txt") == b"a"


@pytest.mark.parametrize("target", ["/etc/hostname", "../../outside", "link", ".", "gone"])
def test_a_link_that_leaves_loops_or_dangles_gives_nothing(tmp_path, target):
    (tmp_path / "outside").write_text("secret")
    tree = tree_of(tmp_path, {"app/link": {"link": target}})
    assert tree.under("app") == {"link": None}
    with pytest.raises(FileError, match="app/link"):
        tree.read("app/link")


def test_links_that_multiply_are_refused(tmp_path):
    files = {f"d{level}/{name}": {"link": f"../d{level + 1}"} for level in range(20) for name in "ab"}
    with pytest.raises(FileError, match="limit"):
        tree_of(tmp_path, files | {"d20/file": "x"}).under("d0")


def test_a_path_that_a_checkout_would_refuse_is_left_out(tmp_path):
    repo = Repo(tmp_path / "repo", {"a": "a"})
    inner = repo.git("rev-parse", "main^{tree}")
    tree = repo.git("mktree", stdin=f"040000 tree {inner}\t..\n040000 tree {inner}\tok\n")
    assert list(Repository(repo.path).tree(repo.git("commit-tree", "-m", "Odd", tree)).files) == ["ok/a"]


def test_a_file_over_the_limit_is_named_and_the_next_still_reads(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    tree = tree_of(tmp_path, {"big": "x" * 11, "small": "x"})
    with pytest.raises(FileError, match="big: larger than the limit"):
        tree.read("big")
    assert tree.read("small") == b"x"


def test_the_working_tree_has_edits_and_new_files_but_not_ignored_or_deleted_ones(tmp_path):
    repo = Repo(tmp_path / "repo", {"sub/kept": "1", "edited": "1", "deleted": "1", ".gitignore": "ignored\n"})
    repo.write({"edited": "2", "deleted": None, "new": "3", "ignored": "4"})
    repository = Repository(repo.path / "sub")
    tree = repository.tree(None)
    assert repository.changed(repository.tree("main"), tree) == {"edited", "deleted", "new"}
    assert [tree.read(path) for path in ("sub/kept", "edited", "new")] == [b"1", b"2", b"3"]


def test_a_change_reaches_the_links_that_lead_to_it(tmp_path):
    repo = Repo(tmp_path / "repo", {"lib/a": "1", "app/lib": {"link": "../lib"}})
    repo.commit({"lib/a": "2"})
    repository = Repository(repo.path)
    assert repository.changed(repository.tree("main~"), repository.tree("main")).touches("app")


def test_a_folder_is_not_touched_by_its_namesake():
    assert Changed(["charts/app2/values.yaml"]).touches("charts")
    assert not Changed(["charts/app2/values.yaml"]).touches("charts/app")


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("charts/*", "charts/a", True),
        ("charts/*", "charts/a/b", False),
        ("**/b", "b", True),
        ("a/**/c", "a/x/y/c", True),
    ],
)
def test_only_a_double_star_crosses_folders(pattern, path, matches):
    assert glob_matches(pattern, path) == matches


def test_a_revision_is_never_taken_for_an_option(repo):
    with pytest.raises(UserError, match='no commit is called "--all"'):
        Repository(repo.path).resolve("--all")


def test_a_working_file_over_the_limit_is_not_taken_for_deleted(repo, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    repo.write({"charts/app/values.yaml": "#" * 11})
    with pytest.raises(FileError, match="larger than the limit"):
        Repository(repo.path).tree(None).read("charts/app/values.yaml")
