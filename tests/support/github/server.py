"""The fake GitHub's HTTP side: credentials, validation, paging, git and the manifest form."""

import base64
import json
import os
import re
import secrets
import subprocess
import time

import jwt
from aiohttp import web
from yarl import URL

from tests.support.github import graphql, openapi
from tests.support.github.operations import OPERATIONS, Call, Refusal


async def handle(github, request):
    for old, new in github.renamed.items():
        if re.search(rf"/{old}(/|\.git/|$)", request.path):
            moved = {"Location": request.path_qs.replace(old, new, 1)}
            return web.Response(status=301 if request.method == "GET" else 307, headers=moved)
    try:
        if request.path.startswith("/api/v3/"):
            return await _api(github, request)
        if request.method == "POST" and request.path == "/api/graphql":
            return await _graphql(github, request)
        if request.method == "POST" and request.path.endswith("/settings/apps/new"):
            return await _manifest_form(github, request)
        return await _git(github, request)
    except Refusal as refusal:
        return web.json_response({"message": refusal.message}, status=refusal.status)
    except openapi.Violation as violation:
        github.violations.append(f"{request.method} {request.path}: {violation}")
        return web.json_response({"message": str(violation)}, status=422)


async def _api(github, request):
    operation, names = openapi.route(request.method, request.path.removeprefix("/api/v3"))
    name = operation["operationId"]
    github.calls.append((name, request.path))
    body = json.loads(await request.read() or "null")
    openapi.check_request(operation, request.query, body)
    call = Call(github, names, request.query, body)
    credential = request.headers.get("Authorization", " ").split(" ", 1)[1]
    if request.path.split("/")[3] == "app":
        _check_app(github, credential)
    elif name != "apps/create-from-manifest":
        call.token = _token(github, credential)
    if "repo" in names:
        call.repo = _repository(github, f"{names['owner']}/{names['repo']}", call.token)
    if (needed := OPERATIONS[name].permission) and not github.permits(call.token, needed):
        raise Refusal(403, "Resource not accessible by integration")
    if name in github.throttled:
        github.throttled.remove(name)
        errors = [{"code": "abuse", "message": "was submitted too quickly"}]
        refusal = openapi.reply(operation, 422, {"message": "Validation Failed", "errors": errors})
        return web.json_response(refusal, status=422, headers={"Retry-After": "1"})
    status, fields = OPERATIONS[name](call)
    headers = {}
    if isinstance(fields, list):
        size, page = min(int(request.query.get("per_page", 30)), github.page_size), int(request.query.get("page", 1))
        if len(fields) > page * size:
            headers["Link"] = f'<{request.url.update_query(page=page + 1)}>; rel="next"'
        fields = fields[(page - 1) * size : page * size]
    fields = openapi.reply(operation, status, fields)
    return web.Response(status=204) if status == 204 else web.json_response(fields, status=status, headers=headers)


async def _graphql(github, request):
    token = _token(github, request.headers.get("Authorization", " ").split(" ", 1)[1])
    commit = graphql.checked_input(await request.json())
    repo = _repository(github, commit["branch"]["repositoryNameWithOwner"], token)
    heads = _heads(repo)
    answer = graphql.create_commit_on_branch(github, token, repo, commit)
    _announce_pushes(github, repo, token, heads)
    return web.json_response(answer)


def _heads(repo):
    return {number: repo.commit(repo.head_ref(pull)) for number, pull in repo.pulls.items()}


def _announce_pushes(github, repo, token, heads):
    for number, before in heads.items():
        pull = repo.pull_fields(repo.pulls[number])
        if (after := pull["head"]["sha"]) != before and github.webhook_url:
            fields = {"action": "synchronize", "number": number, "pull_request": pull, "before": before, "after": after}
            github.deliver("pull_request", repo, token.login, fields)


def _check_app(github, credential):
    try:
        jwt.decode(credential, github.key.public_key(), ["RS256"], issuer=github.app_id)
    except jwt.PyJWTError:
        raise Refusal(401, "A JSON web token could not be decoded") from None


def _token(github, credential):
    token = github.tokens.get(credential)
    if not token or token.expiry < time.time():
        raise Refusal(401, "Bad credentials")
    return token


def _repository(github, name, token):
    repo = github.repositories.get(name)
    if not repo or not token.reaches(repo):
        raise Refusal(404, "Not Found")
    return repo


async def _manifest_form(github, request):
    """As if the person had pressed "Create GitHub App"."""
    manifest = json.loads((await request.post())["manifest"])
    if "url" not in manifest:
        raise Refusal(422, 'Invalid GitHub App configuration: "url" was not supplied')
    github.manifest, github.webhook_url = manifest, manifest.get("hook_attributes", {}).get("url", "")
    code = secrets.token_hex(8)
    github.codes.add(code)
    raise web.HTTPFound(URL(manifest["redirect_url"]).update_query(code=code, **request.query))


async def _git(github, request):
    """Every repository is private."""
    basic = base64.b64decode(request.headers.get("Authorization", " ").split(" ", 1)[1]).decode()
    token = _token(github, basic.removeprefix("x-access-token:"))
    repo = _repository(github, request.path[1:].split(".git/")[0], token)
    is_push = "git-receive-pack" in request.path_qs
    if is_push and not github.permits(token, "contents:write"):
        return web.Response(status=403, text="Write access to repository not granted.\n")
    heads = _heads(repo) if is_push else {}
    env = {
        "REMOTE_USER": token.login,
        "PATH": os.environ["PATH"],
        "GIT_PROJECT_ROOT": str(github.root),
        "GIT_HTTP_EXPORT_ALL": "1",
        "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
        "REQUEST_METHOD": request.method,
        "PATH_INFO": request.path,
        "QUERY_STRING": request.query_string,
        "CONTENT_TYPE": request.content_type,
    }
    output = subprocess.run(["git", "http-backend"], input=await request.read(), env=env, capture_output=True).stdout
    _announce_pushes(github, repo, token, heads)
    head, _, body = output.partition(b"\r\n\r\n")
    headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
    return web.Response(status=int(headers.pop("Status", "200")[:3]), headers=headers, body=body)
