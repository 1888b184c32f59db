"""`make conformance` runs it against a real API server."""

import os
import resource
import subprocess
import sys

import yaml

from bot.cli import main
from bot.placement.pod.constraints import UNKNOWN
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


def test_a_write_that_fails_leaves_the_old_inventory(repo):
    output = repo.path / "clusters/homelab.yaml"
    command = [sys.executable, "-Bm", "bot", "snapshot", "--from", repo.path / "clusters/staging.yaml", "-o", output]
    done = subprocess.run(
        command,
        capture_output=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)),
    )
    assert (done.returncode, repo.git("status", "--porcelain")) == (2, "")
    assert b"homelab.yaml: file too large; no file was changed" in done.stderr


def test_the_output_keeps_its_link_and_mode_and_owner(repo):
    real, link = repo.path / "clusters/homelab.yaml", repo.path / "link.yaml"
    real.chmod(0o600)
    os.chown(real, owner := os.getuid() or 1234, -1)
    link.symlink_to(real)
    assert main(["snapshot", "--from", str(repo.path / "clusters/staging.yaml"), "-o", str(link)]) == 0
    assert (link.is_symlink(), real.stat().st_mode & 0o777, "stg-1" in real.read_text()) == (True, 0o600, True)
    assert real.stat().st_uid == owner


def test_the_output_may_be_a_pipe(repo):
    os.mkfifo(pipe := repo.path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        assert main(["snapshot", "--from", str(repo.path / "clusters/staging.yaml"), "-o", str(pipe)]) == 0
        assert b"stg-1" in reader.read()


def test_a_label_that_may_be_a_secret_is_unknown(tmp_path, capsys):
    secrets = {"example.com/db-pwd": "hunter2", "join": "tskey-kQzLmXwPvRtYbN"}
    plain = {"pool": "general-purpose-workers", "size": "Standard_D4s_v3", "has-key": "true", "app": "authentik"}
    labels = secrets | plain
    nodes = [{"name": "a", "labels": labels, "pods": [{"name": "web", "labels": labels}]}]
    inventory = {"observed": True, "nodes": nodes, "namespaces": [{"name": "shop", "labels": labels}]}
    (tmp_path / "in.yaml").write_text(yaml.safe_dump(inventory))

    assert main(["snapshot", "--pods", "--from", str(tmp_path / "in.yaml")]) == 0

    taken = yaml.safe_load(text := capsys.readouterr().out)
    assert taken["nodes"][0]["labels"] == dict.fromkeys(secrets, "*") | plain
    for each in (taken["nodes"][0]["pods"][0], taken["namespaces"][0]):
        assert each["labels"] == dict.fromkeys(secrets, UNKNOWN) | plain
    assert fits(cluster(text), "{join: any}") == ["a"]
