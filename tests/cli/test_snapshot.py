"""`make conformance` runs it against a real API server."""

from bot.cli import main
from tests.support.placing import cluster, fits


def test_it_trims_a_file_to_the_short_form(repo, capsys):
    assert main(["snapshot", "--from", str(repo.path / "clusters/staging.yaml")]) == 0
    assert fits(cluster(capsys.readouterr().out), "{disk: ssd}") == ["stg-1"]


def test_a_bad_file_leaves_the_output_as_it_was(repo, capsys):
    output = repo.path / "clusters/staging.yaml"
    before = output.read_text()
    assert main(["snapshot", "--from", str(repo.path / "charts/app/Chart.yaml"), "-o", str(output)]) == 2
    assert "Chart.yaml: not an inventory" in capsys.readouterr().err
    assert output.read_text() == before


def test_booleans_and_the_version_may_be_spelt_otherwise(tmp_path, capsys):
    def taken(version, yes, no):
        classes = f"[{{name: a, default: {yes}}}, {{name: b, default: {no}}}]"
        (tmp_path / "in.yaml").write_text(f"version: {version}\nnodes: [{{name: a}}]\nstorageClasses: {classes}")
        assert main(["snapshot", "--from", str(tmp_path / "in.yaml")]) == 0
        return capsys.readouterr().out

    assert taken('"1"', "True", "no") == taken(1, "true", "false") != taken(1, "false", "true")
