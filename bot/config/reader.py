"""Read a config file. `placement.schema.json` describes the same keys for editors."""

from collections.abc import Collection

from bot.config.fields import Field
from bot.config.values import NAME, PRESETS, ChartConfig, ClusterConfig, Config, Ignore, JobConfig, VariantConfig
from bot.model.review import Severity
from bot.support import yamlio
from bot.support.errors import ConfigError, FileError
from bot.support.text import decode
from bot.support.words import did_you_mean, nearest

KEYS = (
    "charts",
    "clusters",
    "nomad",
    "portable_labels",
    "rules",
    "ignore",
    "fail_on",
    "on_unchecked",
    "push",
    "drafts",
    "forks",
    "watch",
)
CHART_KEYS = ("path", "portable", "base_values", "values")
VARIANT_KEYS = ("files", "each", "set", "cluster")
CLUSTER_KEYS = ("home", "nodes", "pools", "partial", "preset", "inventory", "paths", "keep_off")
JOB_KEYS = ("path", "var_files", "vars", "cluster")
IGNORE_KEYS = ("rule", "source", "workload", "id", "reason")
_LEVELS = {str(level): level for level in Severity}


def parse_config(data: bytes, path: str = NAME) -> Config:
    if not data.strip():  # YAML refuses a file of tabs
        return Config(path=path)
    try:
        documents = yamlio.compose_all(decode(data, path), path)
    except FileError as error:
        raise ConfigError(error.path, error.line, error.cause) from None
    if not documents:
        return Config(path=path)
    if len(documents) > 1:
        raise ConfigError(path, yamlio.line_of(documents[1]), "a second YAML document starts here; keep it to one")
    top = Field(path, "the config", documents[0], yamlio.line_of(documents[0])).record(KEYS)
    clusters = _clusters(top["clusters"])
    names = [cluster.name for cluster in clusters]
    rules = top["rules"].entries()
    ignores = [item.record(IGNORE_KEYS) for item in top["ignore"].items()]
    return Config(
        path=path,
        charts=None if top["charts"].node is None else tuple(_chart(item, names) for item in top["charts"].items()),
        clusters=clusters,
        nomad=tuple(_job(item, names) for item in top["nomad"].items()),
        portable_labels=top["portable_labels"].texts(),
        rules={name: _level(field) for name, field in rules.items()},
        ignore=tuple(map(_ignore, ignores)),
        fail_on=_LEVELS.get(top["fail_on"].choice([*_LEVELS, "never"]) or "error"),
        on_unchecked=top["on_unchecked"].choice(("warn", "fail")) or "warn",
        push=top["push"].texts(),
        drafts=top["drafts"].choice(("review", "status")) or "review",
        forks=top["forks"].choice(("review", "ask")) or "review",
        watch=top["watch"].flag(False),
        rule_mentions=(
            *((name, field.line) for name, field in rules.items()),
            *((each["rule"].text(), each["rule"].line) for each in ignores if each["rule"].node),
        ),
    )


def _level(field: Field) -> Severity | None:
    # A bare `off` is the boolean false, and a formatter may have rewritten it so.
    if field.data() is False:
        return None
    return _LEVELS.get(field.choice(["off", *_LEVELS]) or field.text())


def _chart(item: Field, clusters: Collection[str]) -> ChartConfig:
    fields = item.record(CHART_KEYS)
    values = fields["values"]
    return ChartConfig(
        path=fields["path"].path(),
        portable=fields["portable"].flag(True),
        base_values=fields["base_values"].texts(),
        values=tuple(_variant(each, clusters) for each in values.items()) or None,
        line=item.line,
    )


def _variant(item: Field, clusters: Collection[str]) -> VariantConfig:
    fields = item.record(VARIANT_KEYS)
    cluster = fields["cluster"].optional_text()
    # A cluster need not be listed, but one that is nearly a listed one would be judged against nothing by mistake.
    if cluster and cluster not in clusters and (guess := nearest(cluster, clusters, 0.8)):
        fields["cluster"].fail(f'no cluster is called "{cluster}"; did you mean "{guess}"? If not, list it')
    inline = {key: field.data() for key, field in fields["set"].entries().items()}
    return VariantConfig(fields["files"].texts(), inline, cluster, item.line, fields["each"].optional_text() or "")


def _job(item: Field, clusters: Collection[str]) -> JobConfig:
    fields = item.record(JOB_KEYS)
    cluster, values = fields["cluster"].optional_text(), fields["vars"].entries()
    if cluster and cluster not in clusters:
        hint = did_you_mean(cluster, clusters) if clusters else "list it under clusters"
        fields["cluster"].fail(f'no cluster is called "{cluster}"; {hint}')
    return JobConfig(
        fields["path"].path(),
        fields["var_files"].paths(),
        {name: field.as_written() for name, field in values.items()},
        cluster,
        tuple((name, field.line) for name, field in values.items()),
    )


def _clusters(field: Field) -> tuple[ClusterConfig, ...]:
    clusters: list[ClusterConfig] = []
    for name, entry in field.entries().items():
        fields = entry.record(CLUSTER_KEYS)
        home = fields["home"].flag(False)
        if home and any(each.home for each in clusters):
            fields["home"].fail("only one cluster can be home")
        clusters.append(
            ClusterConfig(
                name=name,
                home=home,
                nodes=fields["nodes"].paths(),
                pools=fields["pools"].paths(),
                partial=fields["partial"].flag(False),
                preset=fields["preset"].choice(PRESETS),
                inventory=fields["inventory"].optional_text(),
                paths=fields["paths"].paths(),
                keep_off={key: each.optional_text() or "" for key, each in fields["keep_off"].entries().items()},
                line=entry.line,
            )
        )
    return tuple(clusters)


def _ignore(fields: dict[str, Field]) -> Ignore:
    rule, source, workload, finding, reason = (fields[key].optional_text() for key in IGNORE_KEYS)
    if not (rule or source or workload or finding):
        fields["rule"].fail("this entry would ignore everything; give a rule, source, workload or id")
    return Ignore(reason or "", rule, source, workload, finding)
