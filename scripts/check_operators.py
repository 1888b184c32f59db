"""Compare the table of operators with CustomResourceDefinitions: `python -m scripts.check_operators FILE…`.

It fails if an entry names a field that its definition lacks, or lacks a placement field that the definition has.
"""

import sys
from collections import defaultdict
from pathlib import Path

from bot.placement.read.definitions import KIND, declared_fields, has_field, schemas_in
from bot.placement.read.extraction import objects_in
from bot.placement.read.operator_table import operator_table
from bot.support import yamlio
from bot.support.shapes import as_texts


def disagreements(entry, schemas):
    read = {_path(pattern, part.at) for part in entry.parts for pattern in _placement(part)}
    known = read | {_path(each, "") for each in entry.ignores}
    known |= {_path(part.priority_class, part.at) for part in entry.parts if part.priority_class}
    for path in {path for schema in schemas for path in declared_fields(schema)}:
        if not any(_overlap(each, path) for each in known):
            yield f"the table lacks {_dotted(path)}"
    # A rule with several places may name a count or a condition that only one of them has.
    others = defaultdict(set)
    for part in entry.parts:
        for pattern in filter(None, _others(part)):
            others[pattern].add(_path(pattern, part.at))
    for paths in [*({each} for each in read), *others.values()]:
        if all(each[0] != "metadata" and has_field(schemas, each) is False for each in paths):
            yield f"the definition lacks {min(map(_dotted, paths))}"


def _overlap(one, other):
    return all(step in (mine, "*") for mine, step in zip(one, other, strict=False))


def _placement(part):
    for name, place in part.fields.items():
        yield f".{place}"
        yield from (f"{each}.{place}" for each in part.inherits if name in part.inherited_fields.get(each, [name]))


def _others(part):
    yield from (part.replicas, part.storage_class, part.priority_class, part.labels_from, part.apart_by)
    yield from (*as_texts(part.resources), part.containers, part.zones_from, part.budget_from)
    yield from (*part.inherits_unless, *part.budget_unless)
    for conditions in (part.when, part.unless, part.doubled_when, part.daemon_when, part.apart_when, part.apart_unless):
        yield from conditions


def _path(pattern, at):
    steps = (at + pattern if pattern.startswith(".") else pattern).split(".")
    return tuple(0 if step == "*" else step for step in steps if step)


def _dotted(path):
    return ".".join("*" if step == 0 else step for step in path)


def main(files):
    texts = ((file, Path(file).read_text(encoding="utf-8")) for file in files)
    objects = (raw for file, text in texts for raw in objects_in(yamlio.load_all(text, file)))
    schemas = {key: schema for raw in objects if raw["kind"] == KIND for key, schema in schemas_in(raw)}
    checked, found = 0, []
    for name, entry in operator_table().items():
        group, kind = name.split("/")
        wanted = [(f"{group}/{version}", kind) for version in as_texts(entry.version)]
        if all(each in schemas for each in wanted):
            checked += 1
            found += sorted(f"{name}: {each}" for each in disagreements(entry, [schemas[key] for key in wanted]))
        elif any(other == kind and version.startswith(f"{group}/") for version, other in schemas):
            found.append(f"{name}: the files lack a version of {entry.version}")
    print(*found, f"{checked} of {len(operator_table())} entries have a definition in these files", sep="\n")
    return int(bool(found) or not checked)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
