"""The watch, on the real Gitea and against a real API server."""

import os
import shutil

from bot.support import tools
from conformance.control_plane import KUBERNETES, ControlPlane
from conformance.random_pods import HOSTNAME, make_node
from tests.support.gitea import gitea_up
from tests.support.loopback import eventually
from tests.support.projects import ROLES, GiteaProject
from tests.support.running import bot_up, for_gitea
from tests.support.watched import WATCHED


def test_a_node_that_loses_a_label_opens_an_issue_that_only_its_return_closes(tmp_path):
    with ControlPlane(tmp_path) as plane, gitea_up(ROLES) as gitea:
        plane.start_api()
        plane.add_node(make_node("nuc-1", {HOSTNAME: "nuc-1", "usb": "zigbee"}))
        kubeconfig = shutil.copy(plane.kubeconfig, tmp_path / "kubeconfig")
        (tmp_path / "index.yaml").write_text("lab: {kubeconfig: kubeconfig, repositories: [home/charts]}")
        settings = for_gitea(gitea, "watcher") | {
            "PLACEMENT_INVENTORIES": str(tmp_path / "index.yaml"),
            "PLACEMENT_WATCH_SECONDS": "2",
            "PATH": f"{tools.install('kubernetes-client', KUBERNETES)}:{os.environ['PATH']}",
        }
        files = WATCHED | {".placement.yaml": "watch: true\nclusters:\n  lab: {inventory: lab}\n"}
        project = GiteaProject(gitea, files, "watcher", organisation="home")

        def label(value):
            plane.call("PATCH", "/api/v1/nodes/nuc-1", {"metadata": {"labels": {"usb": value}}})

        def issue_with(text):
            (issue,) = eventually(lambda: [each for each in project.issues() if text in each["body"]])
            return issue

        with bot_up(settings) as bot:
            bot.wait_for_job(":watch:")
            assert project.issues() == []
            label(None)
            issue = issue_with("Deployment/zigbee")
            assert issue["state"] == "open"
            assert "1 node lost a label" in issue["body"]
            assert "nuc-1" not in issue["body"]

            shutil.copy(plane.kubeconfig_for("expired"), kubeconfig)
            label("zigbee")
            assert issue_with("not checked since")["state"] == "open"

            shutil.copy(plane.kubeconfig, kubeconfig)
            eventually(lambda: [each["state"] for each in project.issues()] == ["closed"])
