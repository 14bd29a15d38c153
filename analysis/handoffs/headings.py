"""Says which of the six standard sections a handoff's heading means."""

import re

# `first_splitter` depends on which headings have a meaning, so give a new one a table of its own.
# The first row that matches wins, so "Open decisions" is a thread and "Files changed" is not work.
_MEANINGS = (
    (
        "THREADS",
        r"^(?:open|next|pending|remaining|outstanding|unresolved|unfinished|upcoming|blocked|wip)(?:$| (?:and|or) "
        r"| (?:next|open|on|by|up|items?|issues?|questions?|work|tasks?|decisions?|problems?|bugs?|points?|loops?"
        r"|session|time|cycle|candidates?|priorit\w+)\b)|\bthreads$|\bnext (?:steps?|actions?)\b|\bblockers?\b"
        r"|\bin (?:progress|flight)\b|\bto ?dos?\b|\bfollow ?ups?\b|\bloose ends\b|\baction items\b|\bknown issues\b"
        r"|^(?:what|whats)\b.* (?:next|left|remains)$|\bnot (?:yet )?(?:done|started|finished)\b|^risks?\b|^backlog$"
        r"|^future work$|\bopen (?:items|questions|issues)\b|^up next$"
        r"|后续|後續|待办|待辦|待跟进|下一步|下一位|未完成|未解决|遗留|阻塞|进行中|進行中|风险|風險",
    ),
    ("DECISIONS", r"\bdecisions?\b|^decided$|^rationale$|^trade ?offs$|决策|決策|决定|決定|取舍|结论"),
    (
        "FILES",
        r"^(?:(?:key|changed|modified|relevant|important|touched|affected|new) )?files\b|^paths$"
        r"|^(?:相关|关键|修改的?|变更的?|涉及的?)?(?:文件|檔案)(?:列表|清单|变更)?$|影响范围|受影响",
    ),
    (
        "CONTEXT",
        r"^(?:session |work )?(?:context|summary|overview|background|goals?|objectives?|tl dr|tldr)$"
        r"|摘要|背景|概述|概要|目标|上下文",
    ),
    (
        "STATE",
        r"^(?:(?:current|active|project|session|repo|build|test) )?(?:state|status)$|^where (?:we are|things stand)$"
        r"|^(?:verification|validation|results?)$|状态|狀態|现状|^结果$|验证|验收",
    ),
    (
        "WORK",
        r"^work(?:$| (?:done|completed|log|this)\b)|^(?:completed|done|shipped|accomplished|accomplishments|progress)\b"
        r"|^what (?:was|we|i|got|just) (?:done|did|built|changed|happened)\b|^what (?:happened|changed)\b"
        r"|^the breakthrough$|^(?:key )?changes(?: made)?$|变更|變更|已完成|完成的|工作内容|改动|^工作$",
    ),
)
_LONGEST_HEADING = 200


def section_name(heading: str) -> str | None:
    """Return CONTEXT, WORK, DECISIONS, STATE, THREADS or FILES, or None for a heading of the author's own."""
    plain = re.sub(r"['’]|[(（][^)）]*[)）]", "", heading[:_LONGEST_HEADING].lower())
    # In "Next: the boundary" the label before the colon carries the meaning, and the rest is its subject.
    label = re.split(r"[:：—–]| - ", plain)[0]
    words = " ".join(re.findall(r"[^\W\d_]+", label))
    return next((name for name, pattern in _MEANINGS if re.search(pattern, words)), None)
