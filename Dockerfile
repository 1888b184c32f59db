# Any Debian with Python 3.11 or later as `python3` will do.
ARG BASE=docker.io/library/python:3.13-slim

FROM ${BASE} AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE app.yaml ./
COPY bot bot
COPY templates templates
RUN python3 -m venv /opt/venv && /opt/venv/bin/pip install --no-cache-dir -c constraints.txt .
# The bot's own pinned Helm and Kustomize, put where it looks for them.
RUN XDG_CACHE_HOME=/opt/cache /opt/venv/bin/python -P -c "from bot.support.tools import find; find('helm'); find('kustomize')" \
    && rm -r /opt/cache/placement-bot/tools/downloads

FROM ${BASE}
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap ca-certificates git tini \
    && rm -r /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home --home-dir /data placement
COPY --from=build /opt/venv /opt/venv
COPY --from=build /opt/cache /opt/cache
ENV PATH=/opt/venv/bin:$PATH XDG_CACHE_HOME=/opt/cache PLACEMENT_DATA_DIR=/data PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=5s --start-period=30s \
    CMD ["python3", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8080); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
# tini reaps the children that git leaves behind.
ENTRYPOINT ["tini", "--", "placement-bot"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8080"]
