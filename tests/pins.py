"""What stores and other programs rely on. `python -m tests.pins` writes `pinned/` and `surface.txt` anew."""

import asyncio
import dataclasses
import json
import os
import shutil
import sys
import tempfile
import threading
import typing
from hashlib import sha256
from itertools import product
from pathlib import Path
from types import NoneType, UnionType

from freezegun import freeze_time

from continuity import Continuity
from continuity.analysis.handoffs import dates, headings
from continuity.analysis.handoffs.first_splitter import split
from continuity.api.door_access import DoorAccess
from continuity.commands import state
from continuity.commands.refold import Fold
from continuity.events.types import PAYLOADS
from continuity.projections.registry import file_projectors, table_projectors

TESTS = Path(__file__).parent
STORE = TESTS / "kept_stores" / "0.2.0.db"
SETTINGS = {"embedder": "none", "timezone": "UTC", "log_url": None, "file_embeddings": False}


def type_name(annotation):
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, UnionType):
        return " | ".join(sorted(map(type_name, arguments)))
    if origin is typing.Literal:
        return " | ".join(sorted(map(repr, arguments)))
    if origin:
        return f"{origin.__name__}[{', '.join(map(type_name, arguments))}]"
    if is_record(annotation):  # its name is not stored, and its fields have lines of their own
        return "object"
    return {NoneType: "None", ...: "..."}.get(annotation) or annotation.__name__


def is_record(kind):
    return dataclasses.is_dataclass(kind) or hasattr(kind, "model_fields")


def records_in(annotation):
    if is_record(annotation):
        return [annotation]
    return [record for each in typing.get_args(annotation) for record in records_in(each)]


def fields_of(kind, prefix=""):
    declared = getattr(kind, "model_fields", None)
    annotations = (
        {name: each.annotation for name, each in declared.items()} if declared else typing.get_type_hints(kind)
    )
    for name, annotation in annotations.items():
        default = f" = {declared[name].default!r}" if declared and not declared[name].is_required() else ""
        yield f"{prefix}{name}: {type_name(annotation)}{default}"
        for record in records_in(annotation):
            yield from fields_of(record, f"{prefix}{name}.")


def events():
    return [f"{name} v{kind.version} {field}" for name, kind in sorted(PAYLOADS.items()) for field in fields_of(kind)]


def heads():
    with tempfile.TemporaryDirectory() as home, kept_store(home) as memory:
        fold = Fold(memory._store.log)
        fold.catch_up()
    lines = [f"{key}({', '.join(fields_of(kind))})" for kind, key in state.HEAD_KEYS.items()]
    return [f"heads v{state.HEADS_VERSION} {line}" for line in [*lines, f"rows {digest(fold._rows.items())}"]]


def projectors():
    with tempfile.TemporaryDirectory() as home, kept_store(home) as memory:
        # Unlike the kept store's handoffs, a new one records its sections' bounds.
        with freeze_time("2030-01-01"):
            memory.save_handoff("# HANDOFF S90\n## WORK\nPruned.\n## THREADS\nGraft.", "pins")
        memory.replay()

        def tables(scope):
            for each in table_projectors():
                rows = [(table, *row) for table in each.schema for row in each.contents(scope.view.db, table)]
                yield f"{each.name} v{each.version} {digest(rows)}"

        lines = memory._store.ask(lambda scope: list(tables(scope)))
        for each in file_projectors(embeddings=False):
            paths = (path for path in Path(home, each.folder).rglob("*") if path.is_file())
            files = [(path.relative_to(home).as_posix(), path.read_bytes()) for path in paths]
            lines.append(f"{each.name} v{each.version} {digest(files)}")
    return sorted(lines)


def first_splitter():
    """Its bounds for every way to put these parts together. It has no version, since it never changes."""
    starts = ["", "\n# HANDOFF S3 — pears\n", "---\ntitle: Pears\n---\n", "Pears\n=====\n", "```md\n# Notes\n"]
    fields = ["", "## Written: 2026-03-14\nSession: 3\n", "Date: 14 March 2026 9:30\nSo far.\n", "Date: soon\n"]
    parts = [
        *("## Work\ntext\n### Detail\nmore\n", "## Next: tag v2\n", "## Threads\nNone.\n", "## Files\n", "# Own\n"),
        *("**Next steps**\n- ask\n", "Decisions:\nkeep\n", "\nState\n-----\ngreen\n---\n", "~~~\n## code\n~~~\n"),
        *("##决策\n好\n", "## Open questions ##\n", "Risks:\nfrost\n", "```"),
    ]
    texts = map("".join, product(starts, fields, parts, parts))
    return [
        f"first_splitter frozen {digest((text, split(text).bounds) for text in texts)}",
        f"first_splitter frozen headings {digest(headings._MEANINGS)}",
        f"first_splitter frozen dates {digest([(dates._TIME, *dates._SPELLINGS)])}",
    ]


def routes():
    from continuity.web.app import build_app

    with tempfile.TemporaryDirectory() as home, Continuity(home, **SETTINGS) as memory:
        document = build_app(DoorAccess(memory), threading.Event()).openapi()
    lines = []
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            named = [
                argument(f"{each['in']} {each['name']}", each["required"]) for each in operation.get("parameters", ())
            ]
            for content in operation.get("requestBody", {}).get("content", {}).values():
                named += (f"body {each}" for each in arguments_in(content["schema"], document))
            lines += (f"{method.upper()} {path} {each}".strip() for each in ["", *named])
    return sorted(set(lines))


def mcp_tools():
    from mcp import Client, StdioServerParameters

    async def listed(home):
        command = ["-m", "continuity", "--home", home, "mcp"]
        environment = {"HOME": home, "PATH": os.environ["PATH"], "CONTINUITY_EMBEDDER": "none"}
        async with Client(StdioServerParameters(command=sys.executable, args=command, env=environment)) as client:
            return (await client.list_tools()).tools

    with tempfile.TemporaryDirectory() as home:
        tools = asyncio.run(listed(home))
    return sorted(
        f"{tool.name} {each}".strip() for tool in tools for each in ["", *arguments_in(tool.input_schema, {})]
    )


def arguments_in(schema, document):
    """Names, and whether each is required. How a library words the types would change with its releases."""
    if "$ref" in schema:
        schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
    yield from (argument(name, name in schema.get("required", ())) for name in schema.get("properties", ()))
    for inner in [*schema.get("anyOf", ()), *schema.get("oneOf", ()), *filter(None, [schema.get("items")])]:
        yield from arguments_in(inner, document)


def argument(name, required):
    return f"{name} (required)" if required else name


def kept_store(home):
    shutil.copy(STORE, Path(home, "log.db"))
    return Continuity(home, **SETTINGS)


def digest(rows):
    """Of rows in any order. A float's last digits may differ between machines."""
    plain = ([round(each, 5) if isinstance(each, float) else each for each in row] for row in rows)
    return sha256("\n".join(sorted(json.dumps(row, default=bytes.hex) for row in plain)).encode()).hexdigest()[:16]


VERSIONED = (events, heads, projectors, first_splitter)
PINS = (*VERSIONED, routes, mcp_tools)


def path_of(pin):
    return TESTS / "pinned" / f"{pin.__name__}.txt"


def lines_in(path):
    return path.read_text(encoding="utf-8").splitlines() if path.exists() else []


def broken_promises(pin, before, now):
    """The lines that were lost or changed, other than under a new version. Only an event may gain one without."""
    if pin not in VERSIONED:
        return sorted(set(before) - set(now))
    versions = {tuple(line.split()[:2]) for line in before} & {tuple(line.split()[:2]) for line in now}
    changed = set(before) ^ set(now)
    # A name that is gone, or whose version went down, is held to all its lines.
    raised = {name: int(version[1:]) for name, version, *_ in map(str.split, now) if version != "frozen"}
    for name, version, *_ in map(str.split, before):
        if version == "frozen" or raised.get(name, 0) < int(version[1:]):
            versions.add((name, version))
    if pin is events:  # an optional field may be added
        optional = [line for line in changed if line not in before and " = " in line]
        within = tuple(f"{line.partition(':')[0]}." for line in optional)
        changed = {line for line in changed if line not in optional and not line.startswith(within)}
    return sorted(line for line in changed if tuple(line.split()[:2]) in versions)


def main():
    from tests.test_surface import surface

    refused = []
    for pin, path in [*((pin, path_of(pin)) for pin in PINS), (surface, TESTS / "surface.txt")]:
        lines = pin()
        if broken := broken_promises(pin, lines_in(path), lines):
            refused += (f"{path.name}: {line}" for line in broken)
        else:
            path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", newline="\n")
    if refused:
        sys.exit(
            "\n".join(["Raise the version or undo the change. If it was never released, delete the lines.", *refused])
        )


if __name__ == "__main__":
    main()
