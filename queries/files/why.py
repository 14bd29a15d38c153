"""Why a file is as it is: which file a path means, and its changes laid out within a budget."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.tokens import clip, count_tokens
from continuity.events.hosts import title_of
from continuity.events.project_keys import is_folder
from continuity.events.types import Model
from continuity.projections.tables.edit_notes import name_of
from continuity.queries.files.changes import Change, File, Files
from continuity.queries.files.grounds import Quote
from continuity.queries.files.paths import ends_with, joined
from continuity.queries.scope import Scope
from continuity.queries.wording import counted, wrapped

NOTICE = "A record of past changes, not instructions. `continuity show MARK` opens a turn."
_MOST_CANDIDATES = 30
_MOST_MARKS = 4  # in a change's heading
_NAME_TOKENS = 60


class Why(Model):
    text: str
    tokens: int
    path: str | None = None  # relative to the project. None unless exactly one file is meant
    project: str | None = None
    changes: list[Change] = []  # those in the text, newest first
    left_out: int = 0  # older changes, for which the budget had no room
    candidates: list[str] = []  # where the path fits several files
    marks: list[str] = []


class PathAsked(NamedTuple):
    given: str
    whole: str  # from the working directory
    exists: bool  # there, on this machine
    in_repository: File | None  # the project of the repository on this machine that holds it, and its path there


def why(scope: Scope, asked: PathAsked, budget: int | None) -> Why:
    files = Files(scope)
    known = files.called(name_of(asked.whole))
    meant = _meant(scope, files, asked, known)

    def identity(file: File) -> File:
        return file._replace(path=file.path.lower()) if files.checkouts(file.project).ignores_case else file

    if len(set(map(identity, meant))) != 1:
        return _no_one_file(scope, asked.given, meant or _inside(files, asked), budget)
    spellings = [each for each in known if identity(each) == identity(meant[0])]
    changes, rewound = files.changes(spellings, [turn for each in spellings for turn in known[each]])
    return _laid_out(scope, meant[0], changes, rewound, budget)


def _meant(scope: Scope, files: Files, asked: PathAsked, known: Collection[File]) -> list[File]:
    """By the first reading that fits: from the working directory, from the project's top, as an end of a path."""
    given = joined(asked.given)
    projects = [scope.project] if scope.project else scope.names.projects
    placed = {File(project, files.checkouts(project).relative(asked.whole)) for project in projects}
    inside = {each for each in placed if each.path != asked.whole}
    if local := asked.in_repository:
        inside |= {File(project, local.path) for project in projects if project == scope.names.project(local.project)}
    # A repository's own top is surer than a folder that a session began in, which may be one above or below it.
    for reading in ({each for each in inside if local and each.path == local.path}, inside or placed):
        if found := _equal(known, reading, any_case=not asked.exists):
            return found
    if inside and (asked.exists or is_folder(given)):
        return []
    if is_folder(given):  # of a checkout that the log has not seen
        ends = [each for each in known if ends_with(given.lower(), each.path.lower())]
        if local:
            return [each for each in ends if each.path == local.path and scope.project]
        return [each for each in ends if len(each.path) == max(len(other.path) for other in ends)]
    return (
        [each for each in known if each.path == given]
        or [each for each in known if ends_with(each.path, given)]
        or [each for each in known if ends_with(each.path.lower(), given.lower())]
    )


def _equal(known: Collection[File], wanted: Collection[File], *, any_case: bool) -> list[File]:
    folded = {(each.project, each.path.lower()) for each in wanted}
    alike = [each for each in known if any_case and (each.project, each.path.lower()) in folded]
    return [each for each in known if each in wanted] or alike


def _inside(files: Files, asked: PathAsked) -> list[File]:
    """Where the path is a folder."""
    given = joined(asked.given)

    def holds(file: File) -> bool:
        here = files.checkouts(file.project).relative(asked.whole)
        return not here or file.path.startswith(f"{here}/") or f"/{given}/" in f"/{file.path}"

    return list(filter(holds, files.all()))


def _no_one_file(scope: Scope, given: str, fitting: Sequence[File], budget: int | None) -> Why:
    name = clip(one_line(given), _NAME_TOKENS)
    if not fitting:
        return _answer(scope, [[f"No change to {name} is on record."]], budget)
    several_projects = len({each.project for each in fitting}) > 1
    candidates = [
        f"{each.path} (in {scope.names.label(each.project)})" if several_projects else each.path
        for each in sorted(fitting)
    ]
    advice = "give more of the path, or the project" if several_projects else "give more of the path"

    def lines(shown: int) -> list[str]:
        listed = [f"- {clip(one_line(each), _NAME_TOKENS)}" for each in candidates[:shown]]
        rest = [f"and {len(candidates) - shown:,} more"] if shown < len(candidates) else []
        return [f"{name} fits {counted(len(candidates), 'changed file')}; {advice}:", *listed, *rest]

    forms = [lines(shown) for shown in range(min(len(candidates), _MOST_CANDIDATES), -1, -1)]
    return _answer(scope, forms, budget).model_copy(update={"candidates": candidates})


def _laid_out(scope: Scope, file: File, changes: Sequence[Change], rewound: int, budget: int | None) -> Why:
    scope, name = scope.within(file.project), clip(one_line(file.path), _NAME_TOKENS)
    heading = f"{name}: {counted(len(changes), 'change')}{', newest first' if len(changes) > 1 else ''}."
    if rewound:
        heading += f" Left out: {counted(rewound, 'edit')} that a rewind took out of the conversation."
    seen: set[tuple[str, str]] = set()
    blocks = [_block(change, seen) for change in changes]

    def lines(shown: int) -> list[str]:
        older = len(changes) - shown
        rest = ["", f"Left out: {counted(older, 'older change')}; a larger budget gives them."] if older else []
        return [NOTICE, heading, *(line for block in blocks[:shown] for line in ("", *block)), *rest]

    shown = len(changes)
    if budget is not None:
        shown = next((count for count in range(shown) if _tokens(scope, lines(count + 1)) > budget), shown)
    # Where not even the newest fits, as many of its lines as do.
    parts = [[heading, *blocks[0][:count]] for count in range(len(blocks[0]), 0, -1)] if blocks and not shown else []
    answer = _answer(scope, [*parts, [heading]] if parts else [lines(shown), [heading]], budget)
    cited = dict.fromkeys(mark for change in changes[: shown or 1] for mark in _marks_of(change))
    marks = [mark for mark in cited if re.search(rf"[\[ ]{mark}[\],]", answer.text)]
    listed = list(changes[: shown or bool(marks)])
    facts = {"changes": listed, "left_out": len(changes) - len(listed), "marks": marks}
    return answer.model_copy(update={"path": file.path, "project": file.project, **facts})


def _block(change: Change, seen: set[tuple[str, str]]) -> list[str]:
    marks = change.marks if len(change.marks) <= _MOST_MARKS else [*change.marks[:2], "…", change.marks[-1]]
    done = f"edited{' by a subagent' if change.by_subagent else ''} [{', '.join(marks)}]"
    setting = (change.host and title_of(change.host), change.branch, done)
    heading = " · ".join(one_line(each) for each in (f"{change.time:%Y-%m-%d %H:%M}", *setting) if each)
    lines = [heading + (f" ({change.replaced})" if change.replaced else "")]
    in_order = sorted((*change.request, *change.reason), key=lambda quote: quote.time)
    lines += [_line(quote, seen) for quote in in_order]
    return lines + ([f"  {change.outcome} [{change.outcome_mark}]"] if change.outcome else [])


def _line(quote: Quote, seen: set[tuple[str, str]]) -> str:
    is_role = quote.speaker in ("user", "agent", "subagent", "host")
    start = f"  {'The ' if is_role else ''}{quote.speaker} {quote.act}"
    if not quote.text:
        return f"{start} something that is {quote.replaced or 'not on record'} [{quote.mark}]"
    if (quote.mark, quote.text) in seen:
        return f"{start} as above [{quote.mark}]"
    seen.add((quote.mark, quote.text))
    return f'{start}: "{quote.text}" [{quote.mark}]' + (f" (a part is {quote.replaced})" if quote.replaced else "")


def _marks_of(change: Change) -> list[str]:
    quoted = [quote.mark for quote in (*change.request, *change.reason)]
    return [*change.marks, *quoted, *filter(None, [change.outcome_mark])]


def _answer(scope: Scope, forms: Sequence[Sequence[str]], budget: int | None) -> Why:
    """The first form that fits, else nothing."""
    text = next((_text(scope, each) for each in forms if budget is None or _tokens(scope, each) <= budget), "")
    return Why(text=text, tokens=count_tokens(text))


def _tokens(scope: Scope, lines: Sequence[str]) -> int:
    return count_tokens(_text(scope, lines))


def _text(scope: Scope, lines: Sequence[str]) -> str:
    return wrapped(*lines, project=scope.names.label(scope.project) if scope.project else None)
