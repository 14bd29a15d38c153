"""Sets chosen statements out as the sections of a handoff: who said what, in order, with the mark of each turn."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from continuity.analysis.text.cleaning import one_line
from continuity.analysis.text.tokens import ELLIPSIS, clip
from continuity.projections.derived.ledger import Ledger
from continuity.projections.derived.lines import Line
from continuity.projections.story.statements import Statement
from continuity.projections.story.story import Story
from continuity.projections.tables.turns import Turn

# In reading order. All but the last are about the task in force.
SECTIONS = ("CONTEXT", "DECISIONS", "WORK", "STATE", "THREADS", "FILES", "EARLIER")

_ABOUT_TOKENS = 22
_STOPS = (".", "!", "?", ":", ";", ",", "。", "！", "？", "：", ELLIPSIS)


def set_out(story: Story, chosen: Sequence[Statement]) -> dict[str, list[Line]]:
    sections: dict[str, list[Line]] = {name: [] for name in SECTIONS}
    # By exchange before time, since a wrong clock may have dated earlier work later.
    spoken = sorted(
        (each for each in chosen if each.is_spoken),
        key=lambda each: (each.exchange, each.turn.time, each.turn.origin, each.is_replaced, each.place),
    )
    earlier: list[tuple[Statement, Line]] = []
    for _, group in groupby(spoken, lambda each: (each.turn.origin, each.is_replaced)):
        said = list(group)
        said = [each for each in said if each.place >= 0] or said  # the first words give way to whole sentences
        line = _quotation(story, said)._replace(remark="[replaced]" * said[0].is_replaced)
        if said[0].exchange < story.task_start or said[0].is_replaced:
            earlier.append((said[0], line))
        else:
            sections[_section_of(story, said[0])].append(line)
    sections["EARLIER"] = list(_a_line_for_each_episode(story, earlier))
    taken = {id(each.entry) for each in chosen}
    for entry in story.ledger.standing:
        if id(entry) in taken:
            sections["THREADS" if entry.failed else "STATE"].append(entry.line.after("- "))
    sections["FILES"] = _files(story.ledger, {each.text for each in chosen if each.kind == "file"})
    return sections


def _files(ledger: Ledger, chosen: set[str]) -> list[Line]:
    shown = [path for path in reversed(ledger.files) if one_line(path) in chosen]
    since = [path for path in shown if path in ledger.uncommitted and any(each.commit for each in ledger.entries)]
    listed, before = (one_line(", ".join(paths)) for paths in (since, [path for path in shown if path not in since]))
    words = "; ".join(filter(None, (listed and f"{listed} (edited after the last commit)", before)))
    more = len(ledger.files) - len(shown)
    return [Line(f"{words} and {more} more" if more else words)] if shown else []


def quoted(turn: Turn, tokens: int) -> str:
    return f'"{clip(one_line(turn.content[: 16 * tokens]), tokens)}"'


def _a_line_for_each_episode(story: Story, quotations: Sequence[tuple[Statement, Line]]) -> Iterator[Line]:
    """A decision outlives its episode and a label must be seen to belong to its words, so those stand alone."""

    def belonging(quotation: tuple[Statement, Line]) -> object:
        statement, _ = quotation
        return statement if statement.is_decision or statement.is_replaced else story.episode_at[statement.exchange]

    for _, group in groupby(quotations, belonging):
        lines = [line for _, line in group]
        marks = tuple(mark for line in lines for mark in line.marks)
        yield Line(f"- {' '.join(line.words for line in lines)}", marks, lines[0].remark)


def _section_of(story: Story, statement: Statement) -> str:
    exchange, turn = story.exchanges[statement.exchange], statement.turn
    if statement.kind == "reply":
        return "STATE" if turn is story.last_reply else "WORK"
    is_decision = exchange.accepts or (exchange.corrects and turn is not story.task.opening)
    return "DECISIONS" if is_decision else "CONTEXT"


def _quotation(story: Story, said: Sequence[Statement]) -> Line:
    first = said[0]
    turn, words = first.turn, "".join(_joined(said))
    speaker = one_line(turn.speaker or "") or ("User" if first.kind == "prompt" else "Agent")
    if first.proposal and (proposer := story.exchanges[first.exchange].accepts):
        return Line(f'Agent: "{first.proposal}" {speaker}: "{words}"', (proposer.mark, turn.mark))
    if occasion := {"rejection": "rejecting", "answer": "answering"}.get(turn.kind):
        about = turn.about or ("a tool call" if turn.kind == "rejection" else "a question")
        return Line(f'{speaker}: "{words}" ({occasion}: {clip(one_line(about), _ABOUT_TOKENS)})', (turn.mark,))
    return Line(f'{speaker}: "{words}"', (turn.mark,))


def _joined(said: Sequence[Statement]) -> Iterator[str]:
    """An ellipsis stands for what is left out between them."""
    yield said[0].text
    for before, statement in pairwise(said):
        if statement.place > before.place + 1:
            yield " " if before.text.endswith(ELLIPSIS) else f" {ELLIPSIS} "
        elif before.text.endswith(_STOPS):
            yield " "
        else:
            yield ": " if statement.under is before else "; "
        yield statement.text
