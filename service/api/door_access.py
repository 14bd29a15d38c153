"""What the command line, the hooks, MCP and HTTP may use beside the public methods. None of it is a promise."""

import io
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from continuity.analysis.text.cleaning import clean
from continuity.api import directories, request
from continuity.api.continuity import Continuity
from continuity.api.forgetting.forget import ForgetRequest, forget
from continuity.api.forgetting.report import Forgetting
from continuity.api.maintenance.export import export_to
from continuity.api.reading import audit, restore, sessions
from continuity.api.reading.recall import embedded_query, query_vector
from continuity.api.store import Within
from continuity.api.writing import importing, recording, rules
from continuity.api.writing.merge_projects import MergedProjects, merge_projects
from continuity.api.writing.recording import HandoffReceipt, TurnReceipt
from continuity.commands.focus import ActivateEntity
from continuity.commands.projects.exclusion import ExcludedError
from continuity.commands.projects.project import Project
from continuity.events.errors import ContinuityError
from continuity.events.marks import Mark
from continuity.projections.engine.table_runner import Progress
from continuity.projections.view import Hidden
from continuity.queries.audit.log import LogEntry
from continuity.queries.audit.sessions import SessionList
from continuity.queries.restore.latest_work import Ground
from continuity.queries.restore.layout import Restore
from continuity.queries.scope import AsOf, Scope
from continuity.sources.projects import Projects

if TYPE_CHECKING:
    from continuity.capture.intake import Intake
    from continuity.queries.ranking.query import QueryVector


class DoorAccess:
    """The one place outside the class that reaches into it."""

    def __init__(self, memory: Continuity) -> None:
        self.memory = memory
        self._store = store = memory._store  # noqa: SLF001
        self._analysis = memory._analysis  # noqa: SLF001
        self.home, self.settings, self.zone = store.whole.home, store.settings, store.zone
        self.log = store.log  # to read
        self.ask = store.ask

    def for_agents(self, projects: Projects, *, chats: bool) -> "DoorAccess":
        """The same store without the excluded projects, and without chats unless `chats`. It is not closed itself."""
        from continuity.api.audience import hidden_from_agents

        narrowed = copy(self.memory)
        narrowed._store = self._store.hiding(lambda scope: hidden_from_agents(scope, projects, chats=chats))  # noqa: SLF001
        return DoorAccess(narrowed)

    def for_chat(self, projects: Projects, chat: str, project: str) -> "DoorAccess":
        """The same store as one chat in that project may see it: its own history, and what `joined_chats` adds."""
        from continuity.api.audience import hidden_from_chat, joined_to
        from continuity.settings import Settings

        # Read anew, since a server outlives a change to the file.
        patterns, narrowed = joined_to(chat, Settings.load(self.home, {}).joined_chats), copy(self.memory)
        narrowed._store = self._store.hiding(lambda scope: hidden_from_chat(scope, projects, chat, project, patterns))  # noqa: SLF001
        return DoorAccess(narrowed)

    def without_ranking(self, positions: Callable[[Scope], frozenset[int]]) -> "DoorAccess":
        """The same store, whose searches pass over the turns at those positions."""
        narrowed, hide = copy(self.memory), self._store.hide or (lambda scope: Hidden())
        narrowed._store = self._store.hiding(lambda scope: hide(scope)._replace(unranked=positions(scope)))  # noqa: SLF001
        return DoorAccess(narrowed)

    # Names

    def require_project(self, name: str) -> str:
        return request.require_project(self._store, name)

    def require_family(self, name: str) -> str:
        return request.require_family(self._store, name)

    def whole_id(self, typed: str) -> str:
        """For a read of a session or a family that a person named, perhaps by the start of any id."""
        return self.ask(lambda scope: scope.names.whole_id(clean(typed), any_id=True))

    def project_at(self, directory: str, projects: Projects | None = None) -> Project:
        return directories.project_at(self._store, directory, projects)

    def project_to_read(self, name: str | None) -> str | None:
        """For a door that has a working directory, whose project is the default if it is known. None is all."""
        return directories.project_to_read(self._store, name)

    def project_for_rules(self, name: str | None) -> str | None:
        """As `project_to_read`, but an unknown folder is not given the rules of other projects."""
        return self.project_at(str(Path.cwd())).key if name is None else self.project_to_read(name)

    def project_to_write(self, name: str | None) -> Project:
        """The project of that name, else the working directory's."""
        self.refuse_excluded(Path.cwd())
        return self.project_at(str(Path.cwd())) if name is None else self.project_named(name)

    def project_named(self, name: str) -> Project:
        """For a name that a person typed, which need not be known yet."""
        return Project.of(key=request.project_to_write(self._store, name, any_case=True), told_by="name")

    def refuse_excluded(self, folder: Path) -> None:
        if Projects(excluded=self.settings.excluded_projects).excludes(str(folder)):
            raise ExcludedError

    def project_of_mark(self, mark: str) -> str | None:
        record = self.log.at(Mark.read(mark).position)
        return record.envelope.project if record else None

    # Writing

    def require_writable(self) -> None:
        self._store.handle([])

    def record_lines(
        self, stream: io.BufferedReader, project: str | None
    ) -> Iterator[tuple[int, TurnReceipt | ContinuityError]]:
        """Each line's number and outcome, once that is durable. `project` is for lines that name none."""
        from continuity.sources.turn_stream import record_stream

        lines = record_stream(stream, self._store.record, project, self.zone, scrub=self.settings.scrub_secrets)
        for number, turn_id, outcome, scrubbed in lines:
            if isinstance(outcome, ContinuityError):
                yield number, outcome
            else:
                yield number, recording.turn_receipt(turn_id, outcome, scrubbed=scrubbed)

    def save_handoff(self, project: Project | None, family: str | None, **fields: object) -> HandoffReceipt:
        """`fields` are the other fields of `SaveHandoff`."""
        return recording.save_handoff(self._store, project, family, **fields)

    def set_entity(self, name: str | None, project: Project) -> None:
        with self._store.scrubbing():
            self._store.record([ActivateEntity.of(name=name, project=project)])

    def remember(self, text: str, project: Project | None, *, by_agent: bool = False) -> rules.RuleReceipt:
        """With no project, it is for all."""
        return rules.remember(self._store, text, project, everywhere=project is None, by_agent=by_agent)

    def merge_projects(self, old: str, new: str) -> MergedProjects:
        """For names that a person typed, which may be folders."""
        return merge_projects(self._store, old, new, typed=True)

    def record_served(
        self,
        occasion: str,
        basis: str,
        marks: Sequence[str],
        tokens: int,
        confidence: str | None = None,
        *,
        project: str | None,
        session_id: str | None = None,
        key: str | None = None,
    ) -> bool:
        """Record what an agent is told, by reference. False if something was recorded under that `key` before."""
        facts = {"occasion": occasion, "basis": basis, "tokens": tokens, "confidence": confidence}
        return restore.record_served(self._store, marks, project, session_id, key, **facts)

    def forget(self, confirm: Callable[[Forgetting], bool], **fields: object) -> Forgetting:
        """`fields` are those of the public method. Nothing goes unless `confirm` accepts the preview."""
        return forget(self._store, ForgetRequest.of(**fields), confirm)

    # Catching up

    def intake(self, projects: Projects | None = None, seconds: float = math.inf) -> "Intake":
        return importing.intake(self._store, projects, seconds)

    def mend_known_files(self, meanwhile: Callable[[], None]) -> list[str]:
        """Returns a line for each file that could not be read."""
        return importing.mend_known_files(self._store, meanwhile).errors

    def take_in_spool(self) -> None:
        importing.take_in_spool(self._store)

    def catch_up(self, progress: Progress | None = None) -> None:
        """Bring the tables up to date."""
        self._store.views.read(lambda view: None, progress)

    # Analysis

    def load_model(self) -> None:
        embedded_query(self._store, "warm")

    def analyze_imported(self, progress: Progress) -> list[str]:
        return self._analysis.run_after_import(progress)

    def analyze_while(self, go_on: Callable[[], bool]) -> str | None:
        return self._analysis.run_while(go_on)

    def wake_background(self) -> None:
        self._analysis.wake_background()

    @property
    def model_name(self) -> str | None:
        embedder = self._store.embedder
        return embedder.name if embedder else None

    # Output that no method returns

    def restore_while_compacting(self, project: str, family: str, budget: int) -> Restore:
        """The restore after a compaction that the host has yet to write to its transcript."""
        return restore.restore_while_compacting(self._store, budget, Within(None, project, family))

    def restore_at_start(self, project: str, branch: str | None, budget: int, ground: Ground) -> Restore:
        """A new session's restore, which opens with what `ground` says of the repository."""
        return restore.restore_at_start(self._store, budget, branch, ground, Within(None, project, None))

    def explain(
        self, message: str, as_of: AsOf, project: str | None, family: str | None
    ) -> dict[str, tuple[float, Mapping[str, float]]]:
        return restore.explain(self._store, message, Within(as_of, project, family))

    def query_vector(self, query: str) -> "QueryVector | None":
        return query_vector(self._store, query)

    def session_list(self, as_of: AsOf, project: str | None, family: str | None = None, **rest: Any) -> SessionList:
        """As `sessions`, whose other arguments are `rest`, with counts of what was left out."""
        return sessions.sessions(self._store, Within(as_of, project, family), **rest)

    def log_without_analyses(self, as_of: AsOf, project: str | None, family: str | None, **rest: Any) -> list[LogEntry]:
        """`rest` are the other arguments of `log`. A `type` lets analyses through."""
        return audit.read_log(self._store, Within(as_of, project, family), after=None, analyses=False, **rest)

    def export_to(self, stream: IO[bytes], project: str | None, progress: Progress | None) -> None:
        export_to(self._store, stream, project, progress)

    def export_sigma(self, folder: Path, project: str | None) -> int:
        from continuity.api.maintenance.sigma_folder import write_sigma_folder

        return self.ask(lambda scope: write_sigma_folder(scope, folder), project=project)
