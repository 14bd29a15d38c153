"""pi's session files, which OpenClaw writes too."""

from collections.abc import Iterator
from typing import Any

from continuity.commands.identity import Session
from continuity.commands.sessions import Split
from continuity.events.types import TurnKind
from continuity.sources.hosts.openclaw.text import inbound_of
from continuity.sources.hosts.pi.profile import HOST
from continuity.sources.parsing.blocks import CALLS, block_text, content_text, message_blocks
from continuity.sources.parsing.json_lines import Record, parsed_if_json
from continuity.sources.parsing.transcripts import read_transcript, unknown
from continuity.sources.parsing.turn_builder import Origin, TurnBuilder, is_heartbeat
from continuity.sources.reader import Glance, Item, Preview, Reader, Source, fields_of, text_of, time_of

_BOOKKEEPING = frozenset(
    ("session", "model_change", "thinking_level_change", "label", "session_info", "custom", "custom_message", "leaf")
)


def header_of(preview: Preview) -> Record | None:
    return next((each for each in preview.records if each.get("type") == "session" and text_of(each.get("id"))), None)


def glance_at(preview: Preview) -> Glance | None:
    header = header_of(preview)
    return Glance(time_of(header.get("timestamp")), text_of(header.get("cwd"))) if header else None


def entry_key(session_id: str, entry_id: str) -> str:
    return f"pi:{session_id}:{entry_id}"


class Entries(TurnBuilder):
    """`lineage` is this session's id, then those of the sessions whose entries it repeats."""

    automation: TurnKind | None = None  # what the prompts are, in a session where no person writes them

    def __init__(self, source: Source, state: Any, session: Session, lineage: tuple[str, ...]) -> None:
        super().__init__(state)
        self.session = session
        self._source = source
        self._lineage = lineage

    def feed(self, entry: Record) -> None:
        kind = entry.get("type")
        self.enter(text_of(entry.get("id")), text_of(entry.get("parentId")))
        if kind == "message":
            self._message(entry["message"], self.origin_of(entry))
        elif kind == "compaction":
            self.compacted(self.origin_of(entry), text_of(entry.get("summary")))
        elif kind == "branch_summary":
            self.say(self.origin_of(entry), "system", text_of(entry.get("summary")) or "", "notice")
        elif kind == "reset":
            self._reset(entry)
        elif kind not in _BOOKKEEPING:
            raise unknown("record type", kind)

    def _message(self, message: Record, origin: Origin) -> None:
        match role := message.get("role"):
            case "user":
                self._prompt(message, origin)
            case "assistant":
                self._assistant(message, origin)
            case "toolResult" | "tool":
                exit_code = fields_of(message.get("details")).get("exitCode")
                failed = bool(message.get("isError") or exit_code)
                self.result(
                    str(message.get("toolCallId")), content_text(message.get("content")), origin.at, error=failed
                )
            case "bashExecution":
                self.say(origin, "user", f"! {message['command']}", "command")
            case "system":
                self.say(origin, "system", content_text(message.get("content")), "notice")
            case _ if role not in ("custom", "hookMessage"):
                raise unknown("role", role)

    def _prompt(self, message: Record, origin: Origin) -> None:
        inbound = inbound_of(content_text(message_blocks(message.get("content"))))
        if inbound.is_instruction:
            return
        provenance = fields_of(message.get("provenance")).get("kind")
        is_relayed = provenance in ("inter_session", "internal_system") and not (
            self.agent or is_heartbeat(inbound.text)
        )
        if self.automation or is_relayed or inbound.is_notice:
            self.say(origin, "system", inbound.text, self.automation or "notice")
        else:
            self.say(origin, "user", inbound.text, speaker=inbound.speaker or text_of(message.get("senderName")))

    def _reset(self, entry: Record) -> None:
        """OpenClaw's boundary. `/new` only empties the model's context, and splits nothing."""
        origin, stated = self.origin_of(entry), entry.get("reason")
        if stated != "new" and not self.agent and not self._is_copying():
            reason = stated if stated in ("idle", "daily") else "reset"
            self.send(Split.of(session=self.session, reason=reason, timestamp=origin.at, request_id=origin.turn_id))

    def _is_copying(self) -> bool:
        """A boundary has no key of its own to be known by, so it is judged by the turn before it."""
        return len(self._lineage) > 1 and not (self.ancestry.tip or "").startswith(entry_key(self._lineage[0], ""))

    def origin_of(self, entry: Record) -> Origin:
        """pi gives a version 1 file ids when it next opens it, so the key that an entry had first is kept."""
        at = time_of(entry.get("timestamp")) or time_of(fields_of(entry.get("message")).get("timestamp"))
        place, entry_id = self.place_in_time(at), text_of(entry.get("id"))
        names = [(session_id, name) for session_id in self._lineage for name in (entry_id, place) if name]
        known = (name for name in names if self._is_stored(*name, at))
        session_id, name = next(known, names[0]) if len(names) > 1 else names[0]
        return Origin(entry_key(session_id, name), f"{session_id}:{name}", at)

    def _is_stored(self, session_id: str, name: str, at: int | None) -> bool:
        """Ids are short, so an ancestor's entry is this one only if this one is not later."""
        known = self._source.find(entry_key(session_id, name))
        return known is not None and (session_id == self._lineage[0] or (at or 0) <= known.occurred_at)

    def _assistant(self, message: Record, origin: Origin) -> None:
        blocks = message_blocks(message.get("content") or [])
        self.reply(origin)
        for block in blocks:
            if block.get("type") in CALLS:
                arguments = parsed_if_json(block.get("arguments", block.get("input")))
                self.call(str(block.get("id")), block["name"], arguments)
                if isinstance(block.get("output"), str):
                    self.result(str(block.get("id")), block["output"])
                elif message.get("stopReason") in ("aborted", "error"):
                    self.result(str(block.get("id")), "[the reply broke off, so this never ran]", error=True)
            else:
                self.write(block_text(block))
        if message.get("stopReason") == "aborted":
            stop = Origin(f"{origin.source_key}:stop", f"{origin.turn_id}:stop", origin.at)
            self.say(stop, "system", "[Interrupted by the user]", "interruption")


def ancestors_of(preview: Preview) -> tuple[str, ...]:
    """A fork's header names its original by path. The folder may have been moved since."""
    found: list[str] = []
    while (header := header_of(preview)) and (
        parent := text_of(header.get("parentSession") or header.get("branchedFrom"))
    ):
        name = parent.replace("\\", "/").rpartition("/")[2]
        path = preview.path.parent / name
        preview = Preview(path, path)
        original = header_of(preview) if "\0" not in name and path.is_file() else None
        session_id = original["id"] if original else name.removesuffix(".jsonl").rpartition("_")[2]
        if not session_id or session_id in found:
            break
        found.append(session_id)
        if not original:
            break
    return tuple(found)


def _read(source: Source) -> Iterator[Item]:
    header = header_of(source.preview) or {}
    ancestors = ancestors_of(source.preview)
    session = Session.of(
        id=header.get("id"),
        project=source.project,
        host=HOST,
        directory=source.glance.directory,
        continues=ancestors[0] if ancestors else None,
        forked=bool(ancestors),
    )
    return read_transcript(source, lambda source, state: Entries(source, state, session, (session.id, *ancestors)))


PI = Reader(HOST, glance_at, _read)
