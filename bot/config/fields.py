"""Typed access to a YAML document, where every mistake is an error with its line."""

from collections.abc import Collection, Iterator
from typing import Any, NoReturn

import yaml

from bot.git.tree import join
from bot.support import yamlio
from bot.support.errors import ConfigError
from bot.support.shapes import as_text
from bot.support.words import did_you_mean


class Field:
    """A value of the config with its name and line. An absent or null value reads as the default."""

    def __init__(self, file: str, name: str, node: yaml.Node | None, line: int) -> None:
        self.file, self.name, self.line = file, name, line
        self.node = None if node is None or node.tag.endswith(":null") else node

    def fail(self, cause: str) -> NoReturn:
        raise ConfigError(self.file, self.line, cause)

    def entries(self) -> dict[str, "Field"]:
        if self.node is None:
            return {}
        if not isinstance(self.node, yaml.MappingNode):
            self.fail(f"{self.name} must be a map of keys and values")
        seen = set()
        for key, _ in self.node.value:
            if not isinstance(key, yaml.ScalarNode) or key.value in seen:
                cause = f'"{key.value}" is given twice' if isinstance(key, yaml.ScalarNode) else "a key must be text"
                raise ConfigError(self.file, yamlio.line_of(key), cause)
            seen.add(key.value)
        return {
            key.value: Field(self.file, f'"{key.value}"', value, yamlio.line_of(key))
            for key, value in yamlio.entries(self.node)
        }

    def record(self, keys: Collection[str]) -> dict[str, "Field"]:
        """The fields of a map by key, including absent ones. A key outside `keys` is an error."""
        given = self.entries()
        for key, field in given.items():
            if key not in keys:
                field.fail(f'unknown key "{key}"; {did_you_mean(key, keys)}')
        return {key: given.get(key) or Field(self.file, f'"{key}"', None, self.line) for key in keys}

    def items(self) -> Iterator["Field"]:
        if self.node is not None and not isinstance(self.node, yaml.SequenceNode):
            self.fail(f"{self.name} must be a list")
        for item in self.node.value if self.node else ():
            yield Field(self.file, f"an entry of {self.name}", item, yamlio.line_of(item))

    def optional_text(self) -> str | None:
        if self.node is not None and not isinstance(self.node, yaml.ScalarNode):
            self.fail(f"{self.name} must be text")
        return None if self.node is None else str(self.node.value)

    def text(self) -> str:
        return self.optional_text() or self.fail(f"{self.name} is missing or empty")

    def one_or_more(self) -> list["Field"]:
        return [self] if isinstance(self.node, yaml.ScalarNode) else list(self.items())

    def texts(self) -> tuple[str, ...]:
        return tuple(each.text() for each in self.one_or_more())

    def path(self) -> str:
        path = join("", self.text().replace("\\", "/"))
        if path.startswith("/") or path.partition("/")[0] == "..":
            self.fail(f'"{self.text()}" is outside the repository; give a path relative to its root')
        return path

    def paths(self) -> tuple[str, ...]:
        return tuple(each.path() for each in self.one_or_more())

    def flag(self, default: bool) -> bool:
        value = default if self.node is None else self.data()
        return value if isinstance(value, bool) else self.fail(f"{self.name} must be true or false")

    def choice(self, choices: Collection[str]) -> str | None:
        word = self.optional_text()
        if word is not None and word not in choices:
            self.fail(f'{self.name} cannot be "{word}"; {did_you_mean(word, choices)}')
        return word

    def data(self) -> Any:
        return None if self.node is None else yamlio.construct(self.node)

    def as_written(self) -> Any:
        """The data, but a scalar such as `1.10` or `yes` stays text, since reading it would change its spelling."""
        value = self.data()
        is_respelt = isinstance(self.node, yaml.ScalarNode) and as_text(value) != self.node.value
        return self.optional_text() if is_respelt else value
