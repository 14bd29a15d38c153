"""Follows the queue of what was typed while the agent worked.

A prompt leaves the queue by `dequeue` to become a user record, by `popAll` to go back to the person, or by `remove` to
join the running turn. Only some versions then write an attachment; in the others, the queue has its only copy.
"""

from collections import deque
from dataclasses import dataclass

from continuity.sources.hosts.claude_code.text import saying_of
from continuity.sources.parsing.blocks import content_text
from continuity.sources.parsing.json_lines import Record

_REMEMBERED = 200
_JOINED_THE_TURN = (None, "absorbed_mid_turn")  # the reasons for a `remove` after which the agent has the prompt


@dataclass(slots=True, eq=False)
class Queued:
    id: str
    record: Record  # the one that holds it
    content: object
    marks: Record  # where the host says who sent it
    words: str
    is_message: bool
    is_recorded: bool = False  # a record of its own came ahead of its `remove`
    awaits_record: bool = False  # the versions that give a reason for a `remove` always write the attachment


class PromptQueue:
    def __init__(self) -> None:
        self._waiting: list[Queued] = []
        self._dequeued: list[Queued] = []  # their user record is to come
        self._removed: list[Queued] = []  # their attachment may come
        self._released: deque[Queued] = deque(maxlen=_REMEMBERED)
        self._after: str | None = None
        self._count = 0

    @property
    def is_empty(self) -> bool:
        return not (self._waiting or self._dequeued or self._removed)

    def go_past(self, uuid: str) -> None:
        """The queue's records have no ids, so each prompt is named after the record before it."""
        self._after, self._count = uuid, 0

    def apply(self, record: Record) -> None:
        """Take in a `queue-operation`."""
        operation, content = record.get("operation"), record.get("content")
        if operation == "enqueue":
            self._waiting.append(self._entry(record, content, {}))
            del self._waiting[:-_REMEMBERED]
        elif operation == "popAll" and not content:
            self._waiting.clear()
        elif str(operation).startswith("pop"):
            _take(self._waiting, _words(content)) or _take(self._removed, _words(content))
        elif operation in ("dequeue", "remove") and (entry := self._take_next(content, operation == "remove")):
            if entry.is_recorded:
                return
            if operation == "dequeue":
                self._dequeued.append(entry)
            elif record.get("reason") in _JOINED_THE_TURN:
                entry.awaits_record = bool(record.get("reason"))
                self._removed.append(entry)

    def attach(self, record: Record, attachment: Record) -> None:
        """Take in an attachment that has no uuid. Like a removed prompt, it waits for a record to be stored at."""
        prompt = attachment.get("prompt")
        known = self.match_attachment(prompt)
        if known not in self._released:
            entry = self._entry(record, prompt, attachment)
            entry.id = known.id if known else entry.id
            self._removed.append(entry)

    def match_attachment(self, prompt: object) -> Queued | None:
        """The queued prompt that an attachment repeats, which then needs no turn of its own."""
        words = _words(prompt)
        if entry := _take(self._removed, words) or _take(self._dequeued, words):
            return entry
        if entry := _find([each for each in self._waiting if not each.is_recorded], words):
            entry.is_recorded = True
        return entry or _find(list(self._released), words)

    def match_user_record(self, content: object, *, is_typed: bool) -> Queued | None:
        """Likewise for a user record, which may join several prompts."""
        words = _words(content)
        if entry := _take(self._dequeued, words) or _take(self._removed, words):
            return entry
        entry = _take(self._waiting, words) or (_find(list(self._released), words) if self._dequeued else None)
        if entry and self._dequeued:  # `dequeue` names no prompt, and this was the one
            self._waiting.insert(0, self._dequeued.pop())
        elif not entry and not self._drop_parts_of(words) and is_typed and not self._dequeued:
            self._waiting.clear()  # the host was idle, so these were lost when it was killed
        return entry

    def release(self, *, at_end: bool = False) -> list[Queued]:
        """The removed prompts for which no record came, once the conversation goes on or the file ends.

        A file that ends may grow, and only the attachment tells a person's prompt from a timer's or an agent's.
        """
        removed = [entry for entry in self._removed if not (at_end and entry.awaits_record)]
        self._removed = []
        self._released += removed
        self._waiting = [entry for entry in self._waiting if not entry.is_recorded]
        self._dequeued.clear()
        return sorted(removed, key=lambda entry: str(entry.record.get("timestamp")))

    def was_released(self, entry: Queued) -> bool:
        return entry in self._released

    def _take_next(self, content: object, mid_turn: bool) -> Queued | None:
        if content:
            if not (entry := _take(self._waiting, _words(content))) and (entry := _take(self._waiting, "")):
                entry.content, entry.words = content, _words(content)  # its `enqueue` had none
            return entry
        # A running turn takes the person's messages, and may leave commands and notifications for later.
        entry = next((each for each in self._waiting if each.is_message and mid_turn), None)
        return self._waiting.pop(self._waiting.index(entry) if entry else 0) if self._waiting else None

    def _drop_parts_of(self, words: str) -> bool:
        before = len(self._waiting)
        self._waiting = [entry for entry in self._waiting if f"\n{entry.words}\n" not in f"\n{words}\n"]
        return len(self._waiting) < before

    def _entry(self, record: Record, content: object, marks: Record) -> Queued:
        self._count += 1
        saying = saying_of(content_text(content))
        is_message = bool(saying and saying.role == "user" and not saying.text.startswith("/"))
        name = f"{self._after or record.get('sessionId')}:q{self._count}:{record.get('timestamp')}"
        return Queued(name, record, content, marks, _words(content), is_message)


def _words(content: object) -> str:
    """What a prompt has in common with its later record, which may add images and the host's markup."""
    if isinstance(content, list):
        content = [block for block in content if not isinstance(block, dict) or "text" in block]
    text = content_text(content)
    saying = saying_of(text)
    return (saying.text if saying else text).removeprefix("!").strip()


def _find(entries: list[Queued], words: str) -> Queued | None:
    return next((entry for entry in entries if entry.words == words), None)


def _take(entries: list[Queued], words: str) -> Queued | None:
    if entry := _find(entries, words):
        entries.remove(entry)
    return entry
