"""pi's session files, which OpenClaw writes too."""

from collections.abc import Iterable, Iterator
from typing import Any

from continuity.commands.identity import Session
from continuity.commands.sessions import Split, split_key
from continuity.events.types import TurnKind
from continuity.sources.hosts.openclaw.calls import unwrapped_call, unwrapped_output
from continuity.sources.hosts.openclaw.text import SILENCE, Inbound, messages_in, speaker_of
from continuity.sources.hosts.pi.profile import HOST
from continuity.sources.hosts.pi.text import as_typed
from continuity.sources.parsing.blocks import CALLS, block_text, content_text, message_blocks
from continuity.sources.parsing.json_lines import Record, parsed_if_json, records_of
from continuity.sources.parsing.transcripts import read_transcript, unknown
from continuity.sources.parsing.turn_builder import INTERRUPTED, Origin, TurnBuilder, is_heartbeat
from continuity.sources.reader import Glance, Item, Preview, Reader, Source, fields_of, text_of, time_of

VERSION = 2  # of every reader that builds on `Entries`

_BOOKKEEPING = frozenset(
    ("session", "model_change", "thinking_level_change", "label", "session_info", "custom", "custom_message")
) | {"context_edit", "usage"}
_STOP = ":stop"  # ends the key of the interruption that an aborted reply stands for
_ALL = 2**31


def header_of(preview: Preview) -> Record | None:
    return next((each for each in preview.records if each.get("type") == "session" and text_of(each.get("id"))), None)


def glance_at(preview: Preview) -> Glance | None:
    header = header_of(preview)
    return Glance(time_of(header.get("timestamp")), text_of(header.get("cwd"))) if header else None


def entry_key(session_id: str, entry_id: str) -> str:
    return f"pi:{session_id}:{entry_id}"


def keys_of(session_id: str, entries: Iterable[Record]) -> Iterator[str]:
    """Those that the entries would have as that session's own turns."""
    for entry in entries:
        if entry_id := text_of(entry.get("id")):
            yield from (entry_key(session_id, name) for name in (entry_id, entry_id + _STOP))


def sender_of(message: Record) -> str | None:
    return speaker_of(message.get("__openclaw")) or text_of(message.get("senderName"))


class Entries(TurnBuilder):
    """`lineage` is this session's id, then those of the sessions whose entries it repeats."""

    automation: TurnKind | None = None  # what the prompts are, in a session where no person writes them

    def __init__(self, source: Source, state: Any, session: Session, lineage: tuple[str, ...]) -> None:
        super().__init__(state)
        self.session = session
        self._source = source
        self._lineage = lineage
        self._last_words = ""  # of the message before, if that was a reply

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
        elif kind == "leaf":
            self._go_back(entry)
        elif kind not in _BOOKKEEPING:
            raise unknown("record type", kind)

    def _message(self, message: Record, origin: Origin) -> None:
        last_words, self._last_words = self._last_words, ""
        match role := message.get("role"):
            case "user":
                self._prompt(message, origin)
            case "assistant":
                self._last_words = _words_of(message)
                # OpenClaw notes what it has delivered to a chat, which is news only if the words came from elsewhere.
                if message.get("model") != "delivery-mirror" or self._last_words not in last_words:
                    self._assistant(message, origin)
                if message.get("stopReason") == "stop" and not self.automation:
                    self.end_heartbeat()  # the reply to a subagent's result has no prompt before it
            case "toolResult" | "tool":
                exit_code = fields_of(message.get("details")).get("exitCode")
                failed = bool(message.get("isError") or exit_code)
                output = unwrapped_output(message, content_text(message.get("content")))
                self.result(str(message.get("toolCallId")), output, origin.at, error=failed)
            case "bashExecution":
                self.say(origin, "user", f"! {message['command']}", "command")
            case "system":
                self.say(origin, "system", content_text(message.get("content")), "notice")
            case _ if role not in ("custom", "hookMessage"):
                raise unknown("role", role)

    def _prompt(self, message: Record, origin: Origin) -> None:
        self.end_heartbeat()
        for number, inbound in enumerate(messages_in(as_typed(content_text(message_blocks(message.get("content")))))):
            if not inbound.is_instruction:
                self._hear(message, inbound, origin.part(f":{number}" if number else ""))

    def _hear(self, message: Record, inbound: Inbound, origin: Origin) -> None:
        provenance = fields_of(message.get("provenance")).get("kind")
        is_relayed = provenance in ("inter_session", "internal_system") and not (
            self.agent or is_heartbeat(inbound.text)
        )
        if inbound.is_task:
            self.say(origin, "system", inbound.text, "delegation")
        elif self.automation or is_relayed or inbound.is_notice:
            self.say(origin, "system", inbound.text, self.automation or "notice")
        else:
            self.say(origin, "user", inbound.text, speaker=inbound.speaker or sender_of(message))

    def _reset(self, entry: Record) -> None:
        """OpenClaw's boundary. `/new` only empties the model's context, and splits nothing."""
        origin, stated = self.origin_of(entry), entry.get("reason")
        is_copy = any(self._source.knows(split_key(each, f"{each}:{entry.get('id')}")) for each in self._lineage[1:])
        if stated != "new" and not self.agent and not is_copy:
            reason = stated if stated in ("idle", "daily") else "reset"
            self.send(Split.of(session=self.session, reason=reason, timestamp=origin.at, request_id=origin.turn_id))

    def _go_back(self, leaf: Record) -> None:
        """OpenClaw's record of a rewind. With no target, it goes to before the first prompt."""
        if "targetId" in leaf and not self.agent:
            self.enter(text_of(leaf.get("id")), text_of(leaf["targetId"]))
            self.ancestry.step_back(0 if leaf["targetId"] else _ALL)
            self.rewind(time_of(leaf.get("timestamp")))

    def origin_of(self, entry: Record) -> Origin:
        """pi gives a version 1 file ids when it next opens it, so the key that an entry had first is kept."""
        at = time_of(entry.get("timestamp")) or time_of(fields_of(entry.get("message")).get("timestamp"))
        place, entry_id = self.place_in_time(at), text_of(entry.get("id"))
        names = [name for name in (entry_id, place) if name]
        # The oldest first, since an earlier reader may have stored a copy as its session's own.
        candidates = [(session_id, name) for session_id in reversed(self._lineage) for name in names]
        endings = ("", _STOP) if fields_of(entry.get("message")).get("stopReason") == "aborted" else ("",)
        known = (each for each in candidates for end in endings if self._is_stored(each[0], each[1] + end, at))
        own = self._lineage[0], names[0]
        session_id, name = next(known, own) if len(candidates) > 1 else own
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
                self.call(str(block.get("id")), *unwrapped_call(block["name"], arguments))
                if isinstance(block.get("output"), str):
                    self.result(str(block.get("id")), block["output"])
                elif message.get("stopReason") in ("aborted", "error"):
                    self.result(str(block.get("id")), "[the reply broke off, so this never ran]", error=True)
            elif (text := block_text(block)).strip() != SILENCE:
                self.write(text)
        if message.get("stopReason") == "aborted":
            self.say(origin.part(_STOP), "system", INTERRUPTED, "interruption")


def _words_of(reply: Record) -> str:
    return " ".join(content_text(reply.get("content")).split())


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


def _record_keys(source: Source) -> Iterator[str]:
    return keys_of((header_of(source.preview) or {})["id"], (record for record, _ in records_of(source.path)))


PI = Reader(HOST, glance_at, _read, VERSION, _record_keys)
