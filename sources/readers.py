"""Every format that can be imported. A file goes to the first reader that recognises it."""

from continuity.sources.bond_state import BOND_STATE
from continuity.sources.claude_code import CLAUDE_CODE
from continuity.sources.codex import CODEX
from continuity.sources.exports import EXPORTS
from continuity.sources.handoff_files import HANDOFF_FILES
from continuity.sources.lossless_claw import LOSSLESS_CLAW
from continuity.sources.openclaw import OPENCLAW
from continuity.sources.openclaw_store import OPENCLAW_STORE
from continuity.sources.pi import PI
from continuity.sources.sigma import SIGMA
from continuity.sources.turn_lines import TURN_LINES

READERS = (
    EXPORTS,
    CLAUDE_CODE,
    CODEX,
    OPENCLAW,
    PI,
    OPENCLAW_STORE,
    LOSSLESS_CLAW,
    TURN_LINES,
    SIGMA,
    BOND_STATE,
    HANDOFF_FILES,
)
