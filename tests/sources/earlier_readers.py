"""Imports as a release did whose readers were at version 1, and got some things wrong."""

import pytest

from continuity.commands.turns.record import AbandonTurns, RecordTurn
from continuity.sources import registry
from continuity.sources.reader import Found
from tests.sources.histories import ClaudeSession, iso, milliseconds

QUEUED = "Leave the sluice gate shut."
PLAN = "Implement the following plan:\n\nDredge the otter channel."
SKILL = "Base directory for this skill: heron census."
PASTE = "The gauge reads four metres. Close the weir."
WRAPPED = f'<pasted_content id="ab">{PASTE}</pasted_content id="ab">'


def misread(turn):
    if turn.content.startswith(QUEUED):
        return None
    changes = {"session": turn.session.model_copy(update={"automated": False})}
    if turn.kind == "notice":
        changes |= {"role": "user", "kind": "message"}
    if turn.content.startswith(PASTE):
        changes["content"] = WRAPPED.replace(PASTE, turn.content)
    changes["tools"] = tuple(call.model_copy(update={"error": False, "rejected": call.error}) for call in turn.tools)
    return turn.model_copy(update=changes)


def import_as_before(memory, path, *, also=(), project=None):
    """`also` has the turns that only the earlier reader saw, each by the text of the turn that it came before."""

    def earlier(reader):
        def read(source):
            for item in reader.read(source):
                if not isinstance(item, Found) or not isinstance(item.command, RecordTurn | AbandonTurns):
                    yield item
                elif isinstance(item.command, RecordTurn):
                    if extra := dict(also).get(item.command.content):
                        yield Found(RecordTurn.of(session=item.command.session, role="user", **extra))
                    if turn := misread(item.command):
                        yield Found(turn)

        return reader._replace(version=1, read=read)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(registry, "READERS", tuple(map(earlier, registry.READERS)))
        for name in registry.VERSIONS:
            patch.setitem(registry.VERSIONS, name, 1)
        return memory.import_paths(path, project, analyze=False)


def queue(session, text):
    """The host's only record of a prompt that joined the running turn."""
    session.clock += 1
    for operation in ({"operation": "enqueue", "content": text}, {"operation": "remove"}):
        fields = {"type": "queue-operation", "timestamp": iso(session.clock), "sessionId": session.shared["sessionId"]}
        # The next record takes its parent from the last one, and these have no uuid of their own.
        session.records.append(_Unchained(fields | operation, session.records[-1]["uuid"]))


class _Unchained(dict):
    def __init__(self, fields, parent):
        super().__init__(fields)
        self._parent = parent

    def __missing__(self, name):
        return self._parent


def misread_day(detail="", **shared):
    """A session with one fault of each kind, and the turn that the earlier reader made of a skill."""
    session = ClaudeSession(**shared)
    session.user(PLAN, planContent="Dredge the otter channel.")
    session.assistant("Starting at the north bank.")
    queue(session, QUEUED + detail)
    session.assistant("It stays shut, as you wish.")
    skill = session.user(SKILL, isMeta=True)
    also = {"content": SKILL, "source_key": f"claude-code:{skill}", "timestamp": milliseconds(session.clock)}
    kept = session.assistant("Counted nine birds.")
    session.chat("Drain the pond.", "Draining.")
    session.user(WRAPPED.replace(PASTE, PASTE + detail), parentUuid=kept)
    session.call("Bash", {"command": "close-weir"})
    session.result("Exit code 1\njammed", is_error=True)
    session.chat("Try again tomorrow.", "Noted.")
    return session, {"Counted nine birds.": also}
