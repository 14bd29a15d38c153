"""Gives saved and derived handoffs one shape, and turns their sections into the parts of a restore."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.patterns import lazy_pattern
from continuity.analysis.text.tokens import clip
from continuity.events.hosts import title_of
from continuity.events.times import to_datetime
from continuity.projections.derived.handoff import DerivedHandoff, DerivedSection, Setting
from continuity.projections.derived.lines import Line, join_lines
from continuity.projections.tables.handoffs import LATEST_VERSION, Handoff, HandoffSection, sections_of
from continuity.queries.restore.cuts import Cut, keep_last_items, keep_start
from continuity.queries.restore.layout import Part, RestoredSection
from continuity.queries.scope import Scope
from continuity.queries.superseded import Supersessions, annotated, whole_label
from continuity.queries.wording import counted, day

_UNCHECKED = lazy_pattern(r"^\s*[-*] \[ \]", re.MULTILINE)
# What someone who picks the work up needs first.
_URGENCY = ("CONTEXT", "THREADS", "DECISIONS", "STATE", "WORK")
_EXPLAINED = {"CONTEXT": "the latest task", "FILES": "last edited first", "EARLIER": "before this task"}


class AnySection(NamedTuple):
    """A section of either kind of handoff."""

    ordinal: int
    name: str
    text: str
    saved: HandoffSection | None = None
    lines: Sequence[Line] = ()  # of a derived one


class AnyHandoff(NamedTuple):
    """A handoff of either kind."""

    project: str
    number: int
    written_at: int
    position: int
    mark: str
    derived: bool
    heading: str
    sections: list[AnySection]

    def named(self, *names: str) -> list[AnySection]:
        return [section for name in names for section in self.sections if section.name == name]

    def by_urgency(self) -> list[AnySection]:
        """After what is open, an author's own order says best what matters."""
        urgent = self.named(*(_URGENCY if self.derived else _URGENCY[:2]))
        return [*urgent, *(section for section in self.sections if section not in urgent)]

    def open_threads(self) -> list[AnySection]:
        """Under unknown headings, what is open is wherever boxes are unticked, and otherwise comes last."""
        if self.derived:
            return self.named("THREADS") or self.named("CONTEXT")
        unticked = [section for section in self.sections if _UNCHECKED.search(section.text)]
        unknown = [section for section in self.sections if section.name not in (*_URGENCY, "FILES")]
        return self.named("THREADS") or unticked or unknown[-1:] or self.by_urgency()[:1]


def from_saved(scope: Scope, handoff: Handoff) -> AnyHandoff:
    facts = (scope.names.label(handoff.project), day(scope, handoff.written_at), f"saved handoff {handoff.number}")
    return AnyHandoff(
        project=scope.names.project(handoff.project),
        number=handoff.number,
        written_at=handoff.written_at,
        position=handoff.position,
        mark=handoff.mark,
        derived=False,
        heading=f"{dotted([*facts, clip(one_line(handoff.title), 30)])} [{handoff.mark}]",
        sections=[
            AnySection(each.ordinal, each.name, each.text, each) for each in sections_of(scope.view, handoff.position)
        ],
    )


def from_derived(scope: Scope, handoff: DerivedHandoff, sections: list[DerivedSection] | None = None) -> AnyHandoff:
    last = handoff.last_turn
    facts = (scope.names.label(last.project), day(scope, last.time), *setting_facts(handoff.setting))
    return AnyHandoff(
        project=scope.names.project(last.project),
        number=0,
        written_at=last.time,
        position=last.origin,
        mark=handoff.mark,
        derived=True,
        heading=f"{dotted([*facts, counted(handoff.length, 'turn'), 'derived handoff'])} [{handoff.mark}]",
        sections=[
            AnySection(ordinal, section.name, section.text, lines=section.lines)
            for ordinal, section in enumerate(handoff.sections if sections is None else sections, 1)
        ],
    )


def section_part(
    scope: Scope,
    handoff: AnyHandoff,
    section: AnySection,
    *,
    group: int = 0,
    caption: str = "",
    rank: int | None = None,
    share: float = 0.3,
    cut: Cut | None = None,
) -> Part:
    """Groups come in the order of their numbers, and the handoffs within one in order of time."""
    saved = section.saved
    title = section.name
    if saved and saved.heading and saved.heading.casefold() != title.casefold():
        title = f"{title}, {saved.heading}"
    elif handoff.derived and title in _EXPLAINED:
        title = f"{title}, {_EXPLAINED[title]}"
    remarks = [f"match {rank}" if rank else "", _first_written(scope, handoff, saved) if saved else ""]
    remark = f" ({text})" if (text := ", ".join(filter(None, remarks))) else ""
    supersessions = Supersessions.within(scope)
    superseded = supersessions.of_section(saved) if saved else []
    marks = " ".join(filter(None, (f"[{saved.mark}]", whole_label(superseded)))) if saved else ""
    in_order_of_time = handoff.derived and section.name in ("WORK", "DECISIONS", "EARLIER")
    return Part(
        order=(group, handoff.written_at, handoff.number, handoff.position, section.ordinal),
        heading=f"## {dotted([caption, handoff.heading])}",
        label=f"{clip(one_line(title), 25)}{remark}{marks and f' {marks}'}:\n",
        text=annotated(section.text, superseded) if saved else join_lines(map(supersessions.labelled, section.lines)),
        marks=(handoff.mark, saved.mark) if saved else (handoff.mark,),
        lines=section.lines,
        share=share,
        cut=cut or (keep_last_items if in_order_of_time else keep_start),
        handoff=handoff.mark,
        section=RestoredSection(
            session=handoff.number,
            name=section.name,
            text="",
            rank=rank,
            derived=handoff.derived,
            project=handoff.project,
            written_at=to_datetime(handoff.written_at),
            mark=saved.mark if saved else handoff.mark,
        ),
    )


def setting_facts(setting: Setting) -> list[str]:
    return [title_of(setting.host or ""), setting.branch or ""]


def dotted(facts: Iterable[str]) -> str:
    return " · ".join(one_line(fact) for fact in facts if fact)


def _first_written(scope: Scope, handoff: AnyHandoff, section: HandoffSection) -> str:
    """Many series of handoffs carry old text along, which would otherwise look new."""
    own = scope.within(handoff.project, scope.family)
    first = scope.view.rows(
        f"""SELECT position, number, written_at FROM sections CROSS JOIN handoffs ON position = handoff
            WHERE digest = :digest AND {own.where_handoffs} AND {LATEST_VERSION}
            ORDER BY written_at, number, position LIMIT 1""",
        digest=section.digest,
        **own.values,
    )
    return "".join(
        f"unchanged since handoff {number}, {day(scope, written_at)}"
        for position, number, written_at in first
        if position != handoff.position
    )
