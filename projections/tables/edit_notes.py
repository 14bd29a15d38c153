"""What the projector `edits` shares with the hook that reads its notes."""

# The hook before an edit imports this, so it does without pydantic and typing.
from enum import IntEnum
from unicodedata import normalize

PROJECTOR = "edits"
VERSION = 1


class Kind(IntEnum):
    """Why words are a note on a file, the weightiest first."""

    INSTRUCTION = 1  # the person named the file
    REFUSAL = 2  # of an edit to it
    OCCASION = 3  # the person's rule or reason, on which it was edited
    AGREEMENT = 4  # the agent's proposal, which the person accepted
    REASON = 5  # the agent's


def name_of(path: str) -> str:
    """The key by which a file is looked up, whatever its folder and its spelling. A folder's keeps its slash."""
    path = path.replace("\\", "/")
    name = path.rstrip("/").rpartition("/")[2] + ("/" if path.endswith("/") else "")
    return normalize("NFC", name).lower()
