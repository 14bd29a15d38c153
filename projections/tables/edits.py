"""Which turns edited which files, and the words about a file that are worth hearing before it is edited again."""

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import orjson

from continuity.analysis.actions.calls import actions_of
from continuity.analysis.file_talk import Sentence, as_one, files_named, may_name_a_file, sentences_in
from continuity.analysis.speech_acts import accepts
from continuity.analysis.text.tokens import count_tokens
from continuity.events.envelope import Envelope, Event
from continuity.events.types import StoredCall, TurnBody, TurnCorrected, TurnExtended, TurnRecorded
from continuity.projections.projector import Erased, TableProjector
from continuity.projections.tables.edit_notes import PROJECTOR, VERSION, Kind, name_of

_NOTE_TOKENS = 92  # so that any one fits into what the hook may say
_SHORT_PROMPT = 600  # characters; in a longer one, a rule may be about anything
_FILES_OF_A_PROMPT = 3  # the further an exchange goes, the less its prompt says about the next file
_FILES_OF_A_SENTENCE = 4
_KEPT_CHARACTERS = 6_000
_BY_A_PERSON = ("message", "command", "rejection", "answer")


class _Said(NamedTuple):
    turn: str  # its id
    text: str


@dataclass
class _Thread:
    """What the next edit in a session, or by one of its subagents, comes after."""

    prompt: _Said | None = None
    before_prompt: _Said | None = None  # the reply that the prompt may accept
    reply: _Said | None = None  # the last since the prompt
    reply_led_to: str | None = None  # the turn with the first edits after that reply
    last_turn: str | None = None
    edited: list[str] = field(default_factory=list)  # the first files since the prompt


class EditsProjector(TableProjector):
    name = PROJECTOR
    version = VERSION
    schema = {
        # An index, and no more: a call whose result comes later may turn out to have failed.
        "edits": (
            """CREATE TABLE edits (name TEXT, path TEXT, turn TEXT, position INTEGER, time INTEGER,
                PRIMARY KEY (name, path, turn)) WITHOUT ROWID""",
        ),
        # `turn` said the words. With `edit`, they name no file, and led to that turn's edit of this one.
        "edit_notes": (
            """CREATE TABLE edit_notes (name TEXT, path TEXT, turn TEXT, span_start INTEGER, span_end INTEGER,
                kind INTEGER, words TEXT, edit TEXT, position INTEGER, time INTEGER,
                PRIMARY KEY (name, path, turn, span_start)) WITHOUT ROWID""",
        ),
        "edit_threads": (
            "CREATE TABLE edit_threads (session TEXT, agent TEXT, state TEXT, PRIMARY KEY (session, agent))",
        ),
    }

    def apply(self, db: sqlite3.Connection, events: Sequence[Event]) -> None:
        batch = _Batch(db)
        for envelope, data, _ in events:
            if type(data) is TurnRecorded:
                batch.take_turn(envelope, data)
            elif type(data) is TurnExtended and data.body:
                batch.take_extension(envelope, data, data.body)
            elif type(data) is TurnCorrected and (data.body or data.withdrawn):
                batch.take_correction(envelope, data)
        batch.write()

    def redo(self, db: sqlite3.Connection, erased: Erased) -> None:
        erased.delete_rows(db, "edits")
        erased.delete_rows(db, "edit_notes")
        sessions = {(envelope.session or "",) for envelope, data, _ in erased.events if type(data) is TurnRecorded}
        db.executemany("DELETE FROM edit_threads WHERE session = ?", sessions)
        self.apply(db, erased.events)


class _Batch:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._sessions: dict[str, dict[str, _Thread]] = {}  # then by subagent, with "" for the main thread

    def take_turn(self, envelope: Envelope, turn: TurnRecorded) -> None:
        threads, agent, body = self._threads(envelope), turn.agent or "", turn.body
        thread = threads.get(agent) or threads.setdefault(agent, _Thread())
        said = _Said(envelope.id, body.content if body else "")
        if turn.role == "assistant" and body:
            thread.last_turn = envelope.id
            self._hear_agent(envelope, thread, said, is_main=not agent)
            self._see_edits(envelope, envelope.id, body, thread)
        elif turn.role == "user" and turn.kind in _BY_A_PERSON:
            threads[agent] = _Thread(None if agent else said, thread.reply)
            if body and not agent:
                self._hear_person(envelope, turn.kind, said, body.about or "")

    def take_extension(self, envelope: Envelope, extension: TurnExtended, body: TurnBody) -> None:
        threads = self._threads(envelope)
        agent = next((agent for agent, thread in threads.items() if thread.last_turn == extension.turn), None)
        if agent is not None and not extension.results_only:
            self._hear_agent(envelope, threads[agent], _Said(extension.turn, body.content), is_main=not agent)
        self._see_edits(envelope, extension.turn, body, None if agent is None else threads[agent])

    def take_correction(self, envelope: Envelope, turn: TurnCorrected) -> None:
        """The words may have been the host's. They are heard anew, but without the turns around them."""
        self._db.execute("DELETE FROM edit_notes WHERE turn = ?", (turn.turn,))
        if not (body := turn.body):
            return
        said = _Said(turn.turn, body.content)
        if turn.role == "assistant":
            self._hear_agent(envelope, _Thread(), said, is_main=not turn.agent)
            self._see_edits(envelope, turn.turn, body, None)
        elif turn.role == "user" and turn.kind in _BY_A_PERSON and not turn.agent:
            self._hear_person(envelope, turn.kind, said, body.about or "")

    def write(self) -> None:
        rows = [
            (session, agent, orjson.dumps(vars(thread), default=_kept).decode())
            for session, threads in self._sessions.items()
            for agent, thread in threads.items()
        ]
        self._db.executemany("INSERT OR REPLACE INTO edit_threads VALUES (?, ?, ?)", rows)

    def _threads(self, envelope: Envelope) -> dict[str, _Thread]:
        session = envelope.session or ""
        if (threads := self._sessions.get(session)) is None:
            rows = self._db.execute("SELECT agent, state FROM edit_threads WHERE session = ?", (session,))
            threads = self._sessions[session] = {agent: _thread_from(state) for agent, state in rows}
        return threads

    def _hear_person(self, envelope: Envelope, kind: str, said: _Said, about: str) -> None:
        tool, _, target = about.partition(" ")
        if kind == "rejection" and tool.endswith(("Edit", "Write")) and target:
            reason = sentences_in(said.text)
            # A question means nothing without the edit that it was about.
            if not all(each.asks for each in reason) and (quote := _run(reason) or _run(reason[-1:])):
                self._note(envelope, target, said.turn, quote, Kind.REFUSAL)
        elif may_name_a_file(said.text):
            for path, quote in _instructions(sentences_in(said.text)):
                self._note(envelope, path, said.turn, quote, Kind.INSTRUCTION)

    def _hear_agent(self, envelope: Envelope, thread: _Thread, said: _Said, *, is_main: bool) -> None:
        if not said.text.strip():
            return
        thread.reply, thread.reply_led_to = said, None
        if is_main and may_name_a_file(said.text):  # a subagent's findings are nobody's decision yet
            for each in sentences_in(said.text):
                paths = [path for path in _few_files(each) if not path.endswith("/")]
                if paths and _is_lasting_reason(each) and not each.announces and (quote := _run([each])):
                    for path in paths:
                        self._note(envelope, path, said.turn, quote, Kind.REASON)

    def _see_edits(self, envelope: Envelope, turn: str, body: TurnBody, thread: _Thread | None) -> None:
        for call in body.tools:
            paths = list(dict.fromkeys(_files_of(call)))
            for path in paths:
                row = (name_of(path), path, turn, envelope.position, envelope.occurred_at)
                self._db.execute("INSERT OR IGNORE INTO edits VALUES (?, ?, ?, ?, ?)", row)
                # Until its result is in, the person may yet refuse it.
                if thread and (call.output is not None or call.actions is not None):
                    for said, quote, kind in _behind(thread, path, turn, alone=len(paths) <= _FILES_OF_A_PROMPT):
                        self._note(envelope, path, said.turn, quote, kind, turn)

    def _note(
        self, envelope: Envelope, path: str, turn: str, quote: Sentence, kind: Kind, edit: str | None = None
    ) -> None:
        row = (name_of(path), path, turn, *quote[:2], kind, quote.words, edit, envelope.position, envelope.occurred_at)
        self._db.execute("INSERT OR IGNORE INTO edit_notes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)


def _files_of(call: StoredCall) -> list[str]:
    if call.actions is not None:
        return [path for action in call.actions for path in action.files]
    told = actions_of(call.name, call.input, call.output, error=call.error, rejected=call.rejected)
    return [path for action in told for path in action.get("files", ())]


def _instructions(said: list[Sentence]) -> Iterator[tuple[str, Sentence]]:
    """Each file that a rule or a reason names. It may also stand in the next sentence, which then names no other."""
    for place, sentence in enumerate(said):
        if not (paths := _few_files(sentence)) or sentence.asks:
            continue
        run = [sentence]
        for following in said[place + 1 : place + 3]:
            if following.start > run[-1].end + 1 or any(files_named(following.words)):
                break
            if not (following.is_rule or following.gives_reason or following.refers_back):
                break
            run.append(following)
        lasts = sentence.is_rule or any(each.is_rule and each.refers_back for each in run)
        if (lasts or sentence.gives_reason) and (quote := _run(run)):
            yield from ((path, quote) for path in paths if lasts or not path.endswith("/"))


def _behind(thread: _Thread, path: str, turn: str, *, alone: bool) -> Iterator[tuple[_Said, Sentence, Kind]]:
    """What led to an edit without naming the file: the person's rule, a proposal that they took, the agent's reason."""
    if not alone:
        return
    if (prompt := thread.prompt) and path not in thread.edited and len(thread.edited) < _FILES_OF_A_PROMPT:
        thread.edited.append(path)
        offer = thread.before_prompt
        if offer and accepts(prompt.text, offer.text[:_KEPT_CHARACTERS]):
            reasoned = [each for each in _not_of_others(offer, path) if each.recommends and each.explains]
            if quote := _run([each for each in reasoned if not each.introduces][-1:]):
                yield offer, quote, Kind.AGREEMENT
        elif len(prompt.text) <= _SHORT_PROMPT:
            said = _not_of_others(prompt, path)
            first = next((place for place, each in enumerate(said) if each.is_rule or each.gives_reason), None)
            if first is not None and (quote := _run(said[first:])):
                yield prompt, quote, Kind.OCCASION
    if (reply := thread.reply) and thread.reply_led_to in (None, turn):
        thread.reply_led_to = turn
        reasons = list(filter(_is_lasting_reason, _not_of_others(reply, path)))
        if quote := _run(reasons[-1:]):
            yield reply, quote, Kind.REASON


def _is_lasting_reason(sentence: Sentence) -> bool:
    return sentence.gives_reason and not (sentence.suggests or sentence.is_passing)


def _not_of_others(said: _Said, path: str) -> list[Sentence]:
    """Its sentences, or none if it speaks of other files only."""
    text = said.text[:_KEPT_CHARACTERS]
    named = {name_of(each) for each in files_named(text) if "/" in each or name_of(each) == name_of(path)}
    return [] if named and name_of(path) not in named else sentences_in(text)


def _few_files(sentence: Sentence) -> list[str]:
    paths = list(dict.fromkeys(files_named(sentence.words)))
    return paths if len(paths) <= _FILES_OF_A_SENTENCE else []


def _run(said: list[Sentence]) -> Sentence | None:
    """As many whole sentences from the start as a note holds, joined into one."""
    for count in range(min(len(said), 4), 0, -1):
        words = as_one(said[:count])
        if count_tokens(words) <= _NOTE_TOKENS:
            return Sentence(said[0].start, said[count - 1].end, words)
    return None


def _kept(said: _Said) -> tuple[str, str]:
    return said.turn, said.text[:_KEPT_CHARACTERS]


def _thread_from(state: str) -> _Thread:
    fields = orjson.loads(state)
    said = {name: _Said(*fields[name]) for name in ("prompt", "before_prompt", "reply") if fields[name]}
    return _Thread(**fields | said)
