"""Write openapi.json: the parts of GitHub's OpenAPI description that the fake serves. Needs npm.

python tests/support/github/trim.py
"""

import json
import re
import subprocess
import tarfile
import tempfile
from pathlib import Path

PACKAGE = "@octokit/openapi@24.0.0"
OPERATIONS = """
    apps/get-authenticated apps/create-from-manifest apps/get-webhook-config-for-app apps/list-installations
    apps/create-installation-access-token apps/list-repos-accessible-to-installation users/get-authenticated
    repos/get repos/get-content repos/get-collaborator-permission-level repos/list-pull-requests-associated-with-commit
    pulls/get pulls/list pulls/list-reviews pulls/create-review checks/create checks/update checks/list-for-ref
    issues/list-comments issues/create-comment issues/update-comment issues/delete-comment
    issues/list-for-repo issues/create issues/update
    reactions/create-for-issue-comment reactions/create-for-pull-request-review-comment repos/get-branch
    pulls/list-review-comments pulls/update-review-comment pulls/create-reply-for-review-comment repos/get-branch-rules
""".split()
WEBHOOKS = """
    pull-request-opened pull-request-synchronize pull-request-reopened pull-request-edited
    issue-comment-created push check-run-rerequested check-suite-rerequested merge-group-checks-requested
    pull-request-closed pull-request-ready-for-review pull-request-review-comment-created issue-comment-deleted
""".split()
PROSE = {"description", "summary", "title", "example", "examples", "externalDocs", "tags", "x-github"}


def without_prose(node, names=False):
    """`names`: the keys are property names, of which "title" may well be one."""
    if isinstance(node, dict):
        return {
            key: without_prose(value, key == "properties" and not names)
            for key, value in node.items()
            if names or key not in PROSE
        }
    return [without_prose(item) for item in node] if isinstance(node, list) else node


def trimmed(whole):
    kept = {"openapi": whole["openapi"], "paths": {}, "components": {}}
    for path, methods in whole["paths"].items():
        for method, operation in methods.items():
            if operation["operationId"] in OPERATIONS:
                kept["paths"].setdefault(path, {})[method] = without_prose(operation)
    kept["x-webhooks"] = {name: without_prose(whole["x-webhooks"][name]["post"]["requestBody"]) for name in WEBHOOKS}
    unread = [dict(kept)]
    while unread:
        for kind, name in re.findall(r'"#/components/([^/"]+)/([^/"]+)', json.dumps(unread.pop())):
            if name not in kept["components"].setdefault(kind, {}):
                kept["components"][kind][name] = without_prose(whole["components"][kind][name])
                unread.append(kept["components"][kind][name])
    return kept


def main():
    here = Path(__file__).parent
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["npm", "pack", "--silent", PACKAGE], cwd=scratch, check=True)
        with tarfile.open(next(Path(scratch).glob("*.tgz"))) as archive:
            (here / "LICENSE.openapi").write_bytes(archive.extractfile("package/LICENSE").read())
            whole = json.load(archive.extractfile("package/generated/api.github.com.json"))
    (here / "openapi.json").write_text(json.dumps(trimmed(whole), separators=(",", ":"), sort_keys=True) + "\n")


if __name__ == "__main__":
    main()
