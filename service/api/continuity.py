"""The public class. It holds the signatures and the promises; the work is done by the functions that it calls."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Self

from continuity.api import conversation
from continuity.api.analyzing.analysis import Analysis, Analyzed
from continuity.api.forgetting.forget import ForgetRequest, forget
from continuity.api.forgetting.report import Forgetting
from continuity.api.forgetting.sweep import sweep_after_erasures
from continuity.api.maintenance.backup import Backup, back_up
from continuity.api.maintenance.doctor import Diagnosis, diagnose
from continuity.api.maintenance.export import Export, export
from continuity.api.maintenance.replay import Replay, replay
from continuity.api.maintenance.verify import Verification, verify
from continuity.api.reading import audit, recall, restore, sessions, why
from continuity.api.request import count_of, overlay_named, project_to_write, query_text
from continuity.api.store import Store, Within
from continuity.api.writing import compaction, importing, recording, rules
from continuity.api.writing.compaction import DEFAULT_RECAP_TOKENS, Compacted
from continuity.api.writing.importing import PathName
from continuity.api.writing.merge_projects import MergedProjects, merge_projects
from continuity.api.writing.recording import HandoffReceipt, Receipt, Supersession, TurnReceipt
from continuity.api.writing.rules import RuleReceipt
from continuity.commands.analyses import DescribeOverlay
from continuity.commands.fields import in_zone
from continuity.commands.focus import ActivateEntity
from continuity.commands.projects.project import Project
from continuity.commands.sessions import Split
from continuity.events.errors import ContinuityError, StoreError
from continuity.events.owners import Owner
from continuity.events.times import Timestamp
from continuity.events.types import Role, SplitReason
from continuity.projections.engine.table_runner import Progress
from continuity.queries.audit.feed import WholeEvent
from continuity.queries.audit.log import Diff, LogEntry, Status, status
from continuity.queries.audit.sessions import Session
from continuity.queries.audit.show import Shown, show
from continuity.queries.audit.sql import SqlQuery, SqlResult
from continuity.queries.conversation import Compaction, WholeTurn
from continuity.queries.lattice.overlays import OverlayTurns, overlay_turns
from continuity.queries.lattice.resume import Resumed, resume
from continuity.queries.restore.counter import focus_with_counter
from continuity.queries.restore.layout import Restore
from continuity.queries.restore.recent_work import Focus
from continuity.queries.rules import Rule, list_rules
from continuity.queries.scope import AsOf
from continuity.queries.segments import Segment, list_segments

# These bring in NumPy or the readers, so they are loaded when they are first needed.
if TYPE_CHECKING:
    from continuity.queries.context import Context
    from continuity.queries.files.why import Why
    from continuity.queries.recall import Recall
    from continuity.sources.report import ImportReport


class Continuity:
    """One store of agent history. Threads may share an instance, and processes a home."""

    def __init__(self, home: str | os.PathLike[str] | None = None, **settings: object) -> None:
        self._store = Store.open(home, settings)
        sweep_after_erasures(self._store)
        self._analysis = Analysis(self._store)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def for_owner(self, id: str) -> "Continuity":
        """The same methods, confined to one end user as if to a store of their own. It is cheap, and reads no file."""
        owner = Owner.named(id)
        if self._store.owner not in (None, owner):
            raise ContinuityError("this handle is confined to another owner; call `for_owner` on the store's own")
        handle = object.__new__(Continuity)
        handle._store = store = self._store.owners.store_of(owner)
        handle._analysis = Analysis(store)
        return handle

    # Writing

    def record_turn(
        self,
        session_id: str,
        role: Role,
        content: str,
        session_key: str | None = None,
        project: str | None = None,
        turn_id: str | None = None,
        timestamp: Timestamp | None = None,
        speaker: str | None = None,
        tools: Sequence[Mapping[str, Any]] = (),
        embedding: Sequence[float] | None = None,
        embedding_model: str | None = None,
        *,
        item: Any = None,
    ) -> TurnReceipt:
        """Append one turn, and return once it is on disk. A repeated `turn_id` is a duplicate and changes nothing.

        `item` is the runtime's own message, any JSON, which `turns` gives back. It is neither searched nor quoted.
        """
        fields = {
            "session_id": session_id,
            "role": role,
            "content": content,
            "session_key": session_key,
            "project": project,
            "turn_id": turn_id,
            "timestamp": timestamp,
            "speaker": speaker,
            "tools": tools,
            "embedding": embedding,
            "embedding_model": embedding_model,
            "item": item,
        }
        return recording.record_turn(self._store, fields)

    def record_turns(self, turns: Iterable[Mapping[str, Any]]) -> list[TurnReceipt]:
        """Append turns with the fields of `record_turn` in one commit: all of them, or none if one is bad."""
        return recording.record_turns(self._store, turns)

    def record_result(
        self, family: str, call_id: str, output: Any, error: bool | str = False, *, project: str | None = None
    ) -> TurnReceipt:
        """Give the conversation's latest tool call with that `id` its result. The same result again is a duplicate."""
        return conversation.record_result(self._store, Within(None, project, family), call_id, output, error)

    def abandon(self, mark: str) -> Receipt:
        """Take a turn out of the conversation, as for an undo or a retry. It stays in history."""
        return conversation.abandon(self._store, mark)

    def change_session(self, session_key: str, session_id: str) -> Receipt:
        """Note that a family goes on under a new runtime id, or adopt a session that had no key. Nothing splits."""
        return recording.change_session(self._store, session_key, session_id)

    def split(
        self,
        session_key: str,
        reason: SplitReason = "reset",
        timestamp: Timestamp | None = None,
        request_id: str | None = None,
    ) -> Receipt:
        """Open a new segment in the family at once. A repeated `request_id` is a duplicate."""
        if session_key is None:
            raise ContinuityError("session_key: name the family to split")
        once = {} if request_id is None else {"request_id": request_id}
        command = Split.of(key=session_key, reason=reason, timestamp=in_zone(timestamp, self._store.zone), **once)
        return recording.acknowledge(self._store, command)

    def record_compaction(self, session_id: str, summary: str | None = None, request_id: str | None = None) -> Receipt:
        """Note that the runtime compacted its context. Nothing splits. A repeated `request_id` is a duplicate."""
        return recording.record_compaction(self._store, session_id, summary, request_id)

    def save_handoff(
        self,
        markdown: str,
        project: str | None = None,
        family: str | None = None,
        handoff_id: str | None = None,
        timestamp: Timestamp | None = None,
    ) -> HandoffReceipt:
        """Save a Markdown handoff. New text under a known id, or under a known number, is a new version."""
        return recording.save_handoff(
            self._store, project, family, markdown=markdown, handoff_id=handoff_id, timestamp=timestamp
        )

    def set_entity(self, name: str | None, project: str | None = None) -> Receipt:
        """Set the subject that the project's restores lean towards. None clears it."""
        with self._store.scrubbing():
            command = ActivateEntity.of(name=name, project=project_to_write(self._store, project))
        return recording.acknowledge(self._store, command)

    def remember(self, text: str, project: str | None = None, *, everywhere: bool = False) -> RuleReceipt:
        """Pin a standing rule to a project, or to all. Every restore gives it, until `supersede` retires it."""
        return rules.remember(self._store, text, project, everywhere=everywhere)

    def supersede(self, mark: str, *, by: str | None = None, decision: str | None = None) -> Supersession:
        """Mark a turn, handoff, section or rule as replaced, perhaps `by` another. It stays findable, and says so.

        `decision` is a few words from the one list item or sentence that is replaced, where the rest still stands.
        """
        return recording.supersede(self._store, mark, by, decision)

    def merge_projects(self, old: str, new: str) -> MergedProjects:
        """Make `old` a part of `new`, for good. Both names then mean the joined project, which has `new`'s key."""
        return merge_projects(self._store, old, new)

    def import_paths(
        self,
        paths: PathName | Iterable[PathName] | None = None,
        project: str | None = None,
        *,
        analyze: bool = True,
        progress: Progress | None = None,
    ) -> "ImportReport":
        """Import files and folders, or with None all the history that hosts keep on this machine.

        What cannot be read is listed in the report, and is an error only if nothing else could be.
        """
        tally = importing.import_paths(self._store, paths, project, progress)
        if analyze:
            tally.warnings += self._analysis.run_after_import()
        return tally.report()

    def analyze(self, *, redo: bool = False, progress: Progress | None = None) -> Analyzed:
        """Embed and score whatever is pending. Without a model, that stays pending.

        `redo` also replaces what another model, another tool, the caller or an older overlay description gave.
        """
        return self._analysis.run(redo=redo, progress=progress)

    def describe_overlay(self, name: str, description: str | None, project: "str | Project | None" = None) -> None:
        """Have the project's turns scored against this text from now on. None brings back the built-in one."""
        overlay, project = overlay_named(name).key, project_to_write(self._store, project)
        with self._store.scrubbing():
            self._store.record([DescribeOverlay.of(overlay=overlay, description=description, project=project)])

    def compact(self, session_id: str, budget: int = DEFAULT_RECAP_TOKENS, *, if_due: bool = False) -> Compacted:
        """Record a compression of the session's lattice, and return its recap. The log keeps every turn."""
        return compaction.compact(self._store, session_id, budget, if_due=if_due)

    def forget(
        self,
        text: str | None = None,
        *,
        turn: str | None = None,
        handoff: str | None = None,
        session_id: str | None = None,
        family: str | None = None,
        project: str | None = None,
        since: Timestamp | None = None,
        until: Timestamp | None = None,
        dry_run: bool = False,
        secrets: bool = False,
        rule: str | None = None,
        everything: bool = False,
    ) -> Forgetting:
        """Erase what fits all that is given, with all that derives from it. With `text` or `secrets`, only those go.

        `everything` erases all of an owner's, and is refused without an owner.
        """
        request = ForgetRequest.of(
            text=text,
            turn=turn,
            handoff=handoff,
            rule=rule,
            session_id=session_id,
            family=family,
            project=project,
            since=since,
            until=until,
            secrets=secrets,
            everything=everything,
        )
        return forget(self._store, request, lambda preview: not dry_run)

    # Reading

    def restore(
        self,
        message: str | None = None,
        project: str | None = None,
        family: str | None = None,
        budget: int | None = None,
        full: bool = False,
        after: Literal["compaction"] | None = None,
        as_of: AsOf = None,
        *,
        branch: str | None = None,
        record_for: str | None = None,
    ) -> Restore:
        """What an agent needs to go on: what matches the message, or with none the latest work, on `branch` if any.

        `record_for` is a session's id. The log then notes what that session was told, as a `restore_served` event.
        """
        within = Within(as_of, project, family)
        return restore.restore(self._store, message, budget, full, after, branch, within, record_for)

    def turns(
        self,
        family: str,
        limit: int | None = None,
        after: int | None = None,
        as_of: AsOf = None,
        *,
        project: str | None = None,
    ) -> list[WholeTurn]:
        """A conversation's whole turns since its last reset, in order, each with its `item`.

        A limit keeps the last ones, or with `after` the first past that position.
        """
        return conversation.turns(self._store, Within(as_of, project, family), limit, after)

    def compactions(self, family: str, as_of: AsOf = None, *, project: str | None = None) -> list[Compaction]:
        """A conversation's compactions since its last reset, in order, each with its `summary`."""
        return conversation.compactions(self._store, Within(as_of, project, family))

    def recall(
        self,
        query: str,
        project: str | None = None,
        family: str | None = None,
        limit: int | None = 10,
        budget: int | None = None,
        embedding: Sequence[float] | None = None,
        as_of: AsOf = None,
        *,
        embedding_model: str | None = None,
    ) -> "Recall":
        """Find the turns that best match the query, and quote them in order of time.

        With a budget and `limit=None`, they fill the budget. `embedding` is the query's vector, for turns whose vectors
        were supplied.
        """
        within = Within(as_of, project, family)
        return recall.recall(self._store, query, limit, budget, embedding, embedding_model, within)

    def context(
        self,
        message: str,
        project: str | None = None,
        family: str | None = None,
        *,
        session_id: str | None = None,
        budget: int | None = None,
        as_of: AsOf = None,
    ) -> "Context":
        """Return up to five earlier turns that bear on the message, leaving out what `session_id` still has in view."""
        return recall.context(self._store, message, session_id, budget, Within(as_of, project, family))

    def why(
        self,
        path: str,
        project: str | None = None,
        budget: int | None = None,
        as_of: AsOf = None,
        *,
        family: str | None = None,
    ) -> "Why":
        """Each change to a file, newest first, with the request and the reason behind it, and its commit."""
        return why.why(self._store, path, budget, Within(as_of, project, family))

    def resume(
        self, session_id: str, as_of: AsOf = None, *, project: str | None = None, family: str | None = None
    ) -> Resumed:
        """Return the session's lattice, across idle and daily splits, and its turns' analyses. No model is called."""
        due_at = self._store.settings.compact_at_tokens
        return self._store.ask(
            lambda scope: resume(scope.hiding_other_projects(), session_id, due_at), as_of, project, family
        )

    def overlay(
        self,
        name: str,
        project: str | None = None,
        family: str | None = None,
        *,
        limit: int | None = 10,
        as_of: AsOf = None,
    ) -> OverlayTurns:
        """Return an overlay's description and its turns, the highest score first."""
        overlay, limit = overlay_named(name), count_of("limit", limit)
        return self._store.ask(lambda scope: overlay_turns(scope, overlay, limit), as_of, project, family)

    def entity(self, project: str | None = None, *, as_of: AsOf = None, family: str | None = None) -> Focus:
        """The active entity, the three hottest concepts, and the number of prompts since the last recorded restore."""
        return self._store.ask(focus_with_counter, as_of, project, family)

    def rules(self, project: str | None = None, as_of: AsOf = None) -> list[Rule]:
        """The rules that stand, those for all projects included: first the pinned ones, then the noticed."""
        return self._store.ask(list_rules, as_of, project)

    def show(
        self,
        mark: str,
        *,
        around: int = 2,
        budget: int | None = None,
        project: str | None = None,
        family: str | None = None,
        as_of: AsOf = None,
    ) -> Shown:
        """Open a mark: a turn with so many neighbours on each side, a handoff, a derived handoff or any event."""
        sizes = count_of("around", around, least=0) or 0, count_of("budget", budget)
        return self._store.ask(lambda scope: show(scope, self._store.log, mark, *sizes), as_of, project, family)

    def sessions(
        self,
        project: str | None = None,
        since: Timestamp | None = None,
        until: Timestamp | None = None,
        as_of: AsOf = None,
        *,
        family: str | None = None,
        limit: int | None = 100,
        automated: bool = False,
    ) -> list[Session]:
        """The sessions that had a turn in that time, newest first: what each was about, and how to resume it.

        Those that a program ran are listed only with `automated`, or where no person's session is.
        """
        return sessions.sessions(self._store, Within(as_of, project, family), since, until, limit, automated).shown

    def segments(self, family: str | None = None, as_of: AsOf = None, *, project: str | None = None) -> list[Segment]:
        """The identity table: each segment with its family, its runtime sessions and why it opened."""
        return self._store.ask(list_segments, as_of, project, family)

    def log(
        self,
        *,
        project: str | None = None,
        family: str | None = None,
        segment: str | None = None,
        session_id: str | None = None,
        type: str | None = None,
        since: Timestamp | None = None,
        until: Timestamp | None = None,
        after: int | None = None,
        limit: int | None = None,
        as_of: AsOf = None,
    ) -> list[LogEntry]:
        """Events in log order. A limit keeps the last ones, or with `after` the first past that position."""
        return audit.read_log(
            self._store,
            Within(as_of, project, family),
            segment=segment,
            session_id=session_id,
            type=type,
            since=since,
            until=until,
            after=after,
            limit=limit,
        )

    def events(
        self,
        after: int = 0,
        types: Sequence[str] | None = None,
        *,
        project: str | None = None,
        family: str | None = None,
        limit: int | None = None,
        as_of: AsOf = None,
    ) -> list[WholeEvent]:
        """The events past a position with their bodies, for a projection of one's own. Erasures pass every filter."""
        return audit.read_events(self._store, Within(as_of, project, family), after, types, limit)

    def status(self, *, project: str | None = None, family: str | None = None, as_of: AsOf = None) -> Status:
        """How much is stored, by project and by type of event, and how many turns await analysis."""
        return self._store.ask(lambda scope: status(scope, self._store.log), as_of, project, family)

    def diff(self, a: AsOf, b: AsOf = None, *, project: str | None = None, family: str | None = None) -> Diff:
        """What moment `b`, by default the present, holds that the earlier moment `a` does not."""
        return audit.diff(self._store, a, b, project, family)

    def sql(self, query: str, as_of: AsOf = None) -> SqlResult:
        """Run one SQLite SELECT over the views `turns`, `tool_calls`, `segments`, `handoffs` and `events`."""
        text = query_text("query", query)
        # It runs after `ask` has returned, so that a slow query keeps no other reader waiting.
        return self._store.ask(lambda scope: SqlQuery(scope, self._store.log, text), as_of).run()

    # Maintaining

    def flush(self) -> None:
        """Write the files that have changed or gone missing."""
        self._store.flush()

    def close(self) -> None:
        """Write the changed files, and close the store."""
        if self._store.whole.closed:
            return
        try:
            self._analysis.stop_background()
            self.flush()
        except StoreError as error:
            # All that was acknowledged is in the log, and the next flush writes the files.
            self._store.diagnostics.log("warning", "files_not_written", cause=str(error))
        finally:
            self._store.close()

    def replay(self, projector: str | None = None, *, check: bool = False, progress: Progress | None = None) -> Replay:
        """Rebuild one projector's output, or all, from the log. With `check`, only compare a rebuild with it."""
        return replay(self._store, projector, check, progress)

    def verify(
        self, head: str | None = None, *, repair: bool = False, progress: Progress | None = None
    ) -> Verification:
        """Check the chain, the bodies and the projections, and that the log still holds an earlier `head`.

        `repair` rebuilds whatever differs from the events. It never changes an event.
        """
        return verify(self._store, head, repair, progress)

    def backup(self, destination: str | os.PathLike[str], *, progress: Progress | None = None) -> Backup:
        """Copy the log, checked and consistent, into a new home, or to a new file whose name ends in `.db`."""
        return back_up(self._store, destination, progress)

    def export(
        self, destination: str | os.PathLike[str], *, project: str | None = None, progress: Progress | None = None
    ) -> Export:
        """Write the log, or one project's part of it, as JSON lines that `import_paths` reads on either back end."""
        return export(self._store, destination, project, progress)

    def doctor(self) -> Diagnosis:
        """Check the store, the model and each source. The command also checks the hosts' wiring."""
        return diagnose(self._store)
