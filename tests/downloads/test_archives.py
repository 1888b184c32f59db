import pytest

from bot.downloads.archives import kept_archive, kept_archives
from bot.downloads.references import ChartRef
from bot.support.errors import UserError
from tests.support.gitops import HOME, chart_archive, oci_release, only
from tests.support.repos import START, Repo


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "archives").mkdir()
    monkeypatch.setenv("PLACEMENT_CHART_DIR", str(tmp_path / "archives"))
    return tmp_path / "archives"


@pytest.mark.parametrize(
    ("version", "digest", "found"),
    [
        ("1.2.0", "", b"app-1.2.0"),
        ("1.2.0", "sha256:00", b"app-1.2.0"),
        ("1.x", "", b"app-1.10.0"),
        ("2.0.0", "", b"app-v2.0.0"),
        ("", "", b"app-v2.0.0"),
        ("", "sha256:00", None),
        ("9.0.0", "", None),
    ],
)
def test_an_archive_is_found_by_name_and_version(folder, version, digest, found):
    for name in ("app-1.2.0", "app-1.10.0", "app-v2.0.0", "app-template-9.0.0"):
        (folder / f"{name}.tgz").write_text(name)
    assert kept_archive(ChartRef("oci://registry.invalid", "app", version, digest), kept_archives()) == found


def test_a_bump_is_reviewed_offline_from_the_folder(folder, tmp_path):
    (folder / "app-1.0.0.tgz").write_bytes(chart_archive("1.0.0"))
    (folder / "app-2.0.0.tgz").write_bytes(chart_archive("2.0.0", "nowhere"))
    repo = Repo(tmp_path / "repo", START | HOME | {"apps/app.yaml": oci_release()})
    review = repo.propose({"apps/app.yaml": oci_release(ref={"tag": "2.0.0"})})
    assert (only(review).workload, review.skipped) == ("Deployment/packed", ())


def test_a_missing_folder_is_an_error(folder):
    folder.rmdir()
    with pytest.raises(UserError, match="PLACEMENT_CHART_DIR: cannot read"):
        kept_archives()
