"""The records of a Gemini CLI session. A reply comes again as its calls advance, and a compression repeats turns."""

from typing import Any

from continuity.commands.identity import Session
from continuity.events.types import FAILED_REPLY
from continuity.sources.hosts.gemini_cli.profile import AFTER_SUMMARY, HOST
from continuity.sources.hosts.gemini_cli.text import answers_in, outcome_of, saying_of, words_in
from continuity.sources.parsing.json_lines import Record
from continuity.sources.parsing.transcripts import NeedsHistoryError, unknown
from continuity.sources.parsing.turn_builder import INTERRUPTED, Origin, TurnBuilder
from continuity.sources.reader import fields_of, time_of

_STANDS_FOR_A_REPLY = "[The previous response was interrupted"
_ENDED = ("success", "error", "cancelled")


class Messages(TurnBuilder):
    def __init__(self, state: Any, session: Session, agent: str | None) -> None:
        super().__init__(state)
        self.session, self.agent = session, agent
        self._held: Record | None = None  # a user's message, until the next record shows that it is no summary
        self._may_be_compressing = False
        self._is_copying = False
        self._prompts = 0  # on the conversation's path
        self._prompts_before: dict[str, int] = {}  # by a message's id
        self._originals: dict[int, list[str]] = {}  # the ids of the messages with some words, by the hash of those
        self._told: set[tuple[str, ...]] = set()  # the texts, calls and results of replies
        self._last_at: int | None = None

    def feed(self, record: Record) -> None:
        kind, words = record.get("type"), words_in(record.get("content"))
        if kind == "gemini" and words == AFTER_SUMMARY and self._held:
            self._compressed(self._held)
            return
        self.forbid_resuming_here()  # what was held belongs to the record before
        self._release()
        self._may_be_compressing = "sessionId" in fields_of(record.get("$set")) or (
            self._may_be_compressing and kind == "user"
        )
        if "$rewindTo" in record:
            self._go_back(str(record["$rewindTo"]))
        elif "$patch" in record:
            self._is_copying = False
        elif kind and not self._is_copy(record, words):
            self.enter()
            self._message(record, words)
        elif not (kind or "$set" in record or "sessionId" in record):
            raise unknown("record", next(iter(record), None))

    def end(self) -> None:
        if not self._may_be_compressing:  # else the rest of a compression is being written
            self._release()
        super().end()

    def _message(self, message: Record, words: str) -> None:
        origin, kind = self._origin(message), message["type"]
        self._last_at = origin.at or self._last_at
        if message["id"] not in self._prompts_before:
            self._prompts_before[message["id"]] = self._prompts
            self._originals.setdefault(hash(words), []).append(message["id"])
        if kind == "user":
            self._held = message
            if message.get("displayContent") or not words:
                self._release()
        elif kind == "gemini":
            self._reply(message, "" if words.startswith(_STANDS_FOR_A_REPLY) else words, origin)
        elif kind == "error":
            self.say(origin, "system", words, "notice", about=FAILED_REPLY)
        elif kind == "info" and words == "Request cancelled.":
            self.say(origin, "system", INTERRUPTED, "interruption")
        elif kind not in ("info", "warning"):
            raise unknown("message type", kind)

    def _release(self) -> None:
        message, self._held = self._held, None
        if message and (saying := saying_of(message)):
            origin = self._origin(message)
            self.say(origin, *saying)
            self._prompts += saying.kind == "message" and self.ancestry.tip == origin.source_key

    def _reply(self, message: Record, words: str, origin: Origin) -> None:
        self.reply(origin)
        if words and self._is_new(message["id"]):
            self.write(words)
        calls = [fields_of(call) for call in message.get("toolCalls") or ()]
        for call in calls:
            if self._is_new(message["id"], str(call.get("id"))):
                self.call(str(call.get("id")), call["name"], call.get("args"))
        for call in calls:
            if call.get("status") in _ENDED and self._is_new(message["id"], str(call.get("id")), "result"):
                outcome, at = outcome_of(call), time_of(call.get("timestamp"))
                self.result(str(call.get("id")), at=at, **outcome)
                for number, (question, answer) in enumerate(answers_in(call, outcome["output"])):
                    part = origin.part(f":{call.get('id')}:{number}")._replace(at=at or origin.at)
                    self.say(part, "user", answer, "answer", about=question)

    def _is_new(self, *piece: str) -> bool:
        is_new = piece not in self._told
        self._told.add(piece)
        return is_new

    def _compressed(self, summary: Record) -> None:
        if self.resumed:
            raise NeedsHistoryError  # the copies that follow are known by their originals
        self._held, self._is_copying, self._may_be_compressing = None, True, False
        if not self.agent:
            self.compacted(self._origin(summary), words_in(summary.get("content")))

    def _is_copy(self, message: Record, words: str) -> bool:
        """The turns that a compression keeps come again, under new ids and times."""
        originals = self._originals.get(hash(words), [])
        self._is_copying &= bool(originals or not words) and not message.get("displayContent")
        if self._is_copying and words:
            self._prompts_before[message["id"]] = self._prompts_before[originals[-1]]
        return self._is_copying

    def _go_back(self, message_id: str) -> None:
        """That message and all after it leave the conversation."""
        if message_id not in self._prompts_before and self.resumed:
            raise NeedsHistoryError
        kept = min(self._prompts_before.get(message_id, self._prompts), self._prompts)
        self.enter()
        self.ancestry.step_back(self._prompts - kept)
        self.rewind(self._last_at)
        self._prompts, self._is_copying = kept, False

    def _origin(self, message: Record) -> Origin:
        """Some ids are the same in every session."""
        name = f"{self.agent or self.session.id}:{message['id']}"
        return Origin(f"{HOST}:{name}", name, time_of(message.get("timestamp")))
