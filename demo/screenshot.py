"""Retake the README's pictures: the bot's comment in a real Gitea, and the map. It needs Chromium on PATH."""

import io
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from demo import incident
from tests.support.cases import run_cli
from tests.support.gitea import gitea_up
from tests.support.projects import ROLES, GiteaProject, verdict
from tests.support.repos import Repo
from tests.support.running import bot_up, for_gitea

ACCOUNT = "placement-bot"
DOCS = Path(__file__).parent.parent / "docs"


def comment(browser):
    with gitea_up(users=ROLES) as gitea, bot_up(for_gitea(gitea, ACCOUNT)) as bot:
        project = GiteaProject(
            gitea, incident.BASE | incident.STAGING, ACCOUNT, bot.hook, bot.secret, organisation="homelab"
        )
        number = project.propose(incident.CONSTANT, "Keep the worker off the control plane")
        verdict(project, project.head(number))
        posted = project.posted(number)[0]
        page = browser.new_page(viewport={"width": 1280, "height": 2000}, device_scale_factor=1.5)
        page.goto(posted["html_url"].partition("#")[0])
        return page.locator(f"#issuecomment-{posted['id']} .comment-container").screenshot()


def cluster_map(browser):
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo(folder, incident.BASE | incident.CONSTANT | incident.NEIGHBOURS)
        page = browser.new_page(viewport={"width": 1100, "height": 2000}, device_scale_factor=1.25)
        page.set_content(run_cli("map", "--repo", repo.path, "--format=html").stdout)
        return page.locator("body").screenshot()


PICTURES = {"comment": comment, "map": cluster_map}


def main(names):
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        sys.exit("Install Chromium, and a colour emoji font")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        for name in names:
            taken = Image.open(io.BytesIO(PICTURES[name](browser))).convert("RGB")
            # A palette keeps the file small.
            taken.quantize(256, Image.Quantize.MAXCOVERAGE).save(DOCS / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main(sys.argv[1:] or PICTURES)
