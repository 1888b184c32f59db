import asyncio
import time
from email.utils import formatdate

import pytest
from aiohttp import web

from bot.forges.base import ForgeDown, Refused
from bot.forges.http import Api, new_session
from tests.support.loopback import serving

DROP = "drop"


def against(answers, action):
    """The action's result or exception, and the requests seen, against a server that gives these answers in turn."""
    seen = []

    async def handler(request):
        seen.append((request.path_qs, time.monotonic()))
        answer = answers[min(len(seen), len(answers)) - 1]
        if answer == DROP:
            request.transport.abort()
            return web.Response()
        status, headers, body = answer
        return web.json_response(body, status=status, headers=headers)

    async def run(url):
        async with new_session() as session:
            return (await asyncio.gather(action(Api(session, url, "s3cret")), return_exceptions=True))[0]

    with serving(handler) as url:
        return asyncio.run(run(url)), seen


@pytest.mark.parametrize("fault", [(502, {}, None), (520, {}, None), DROP])
def test_a_read_is_repeated_and_a_post_is_not(fault):
    assert against([fault, (200, {}, "fine")], lambda api: api.get("/a"))[0] == "fine"
    error, seen = against([fault, (201, {}, "fine")], lambda api: api.send("POST", "/a", {}))
    assert isinstance(error, ForgeDown)
    assert len(seen) == 1


def test_a_short_retry_after_is_waited_out_even_for_a_post():
    answers = [(429, {"Retry-After": "1"}, None), (201, {}, "fine")]
    result, seen = against(answers, lambda api: api.send("POST", "/a", {}))
    assert result == "fine"
    assert seen[1][1] - seen[0][1] >= 1


@pytest.mark.parametrize("kind", ["seconds", "date", "reset", "unnamed"])
def test_a_long_wait_is_handed_back_and_stops_other_calls(kind):
    later = time.time() + 600
    headers, least = {
        "seconds": ({"Retry-After": "600"}, 500),
        "date": ({"Retry-After": formatdate(later, usegmt=True)}, 500),
        "reset": ({"X-RateLimit-Limit": "5000", "X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(later)}, 500),
        "unnamed": ({}, 30),
    }[kind]

    async def twice(api):
        with pytest.raises(ForgeDown):
            await api.get("/a")
        await api.get("/b")

    error, seen = against([(403, headers, {"message": "You have exceeded a secondary rate limit"})], twice)
    assert error.retry_after > least
    assert len(seen) == 1


def test_a_refusal_is_final_and_names_the_call_without_the_token():
    error, seen = against([(403, {}, {"message": "no access"})], lambda api: api.get("/a"))
    assert isinstance(error, Refused)
    assert (str(error), len(seen)) == ("GET /a: 403 no access", 1)


def test_pages_are_asked_of_the_configured_host_whatever_the_link_names():
    async def collect(api):
        return [each async for each in api.pages("/a")]

    async def elsewhere(request):
        return web.json_response(["elsewhere"])

    with serving(elsewhere) as other:
        result, seen = against([(200, {"Link": f'<{other}/b?page=2>; rel="next"'}, [1]), (200, {}, [2])], collect)
    assert (result, [path for path, _ in seen]) == ([1, 2], ["/a", "/a?page=2"])


def test_a_422_for_abuse_is_a_rate_limit_and_another_422_is_final():
    def post(code):
        answer = (422, {}, {"message": "Validation Failed", "errors": [{"code": code}]})
        return against([answer], lambda api: api.send("POST", "/a", {}))[0]

    assert post("abuse").retry_after > 30
    assert isinstance(post("invalid"), Refused)


def test_a_redirected_write_is_never_taken_for_done():
    error, seen = against([(301, {"Location": "/b"}, None), (200, {}, [])], lambda api: api.send("POST", "/a", {}))
    assert (type(error), len(seen)) == (ForgeDown, 1)


def test_a_netrc_is_ignored_and_a_proxy_is_not(tmp_path, monkeypatch):
    (tmp_path / ".netrc").write_text("default login someone password something\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("NETRC", str(tmp_path / ".netrc"))
    assert against([(200, {}, "fine")], lambda api: api.get("/a"))[0] == "fine"

    async def proxy(request):
        return web.json_response(request.headers["Authorization"])

    with serving(proxy) as url:
        monkeypatch.setenv("http_proxy", url)
        monkeypatch.setenv("no_proxy", "")
        assert against([(200, {}, "direct")], lambda api: api.get("/a"))[0] == "Bearer s3cret"
