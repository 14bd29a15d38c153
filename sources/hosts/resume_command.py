"""The line that a person pastes into a shell to go on with a session in its host."""

import re
import shlex

from continuity.analysis.forgetting.masking import FORGOTTEN
from continuity.analysis.secrets import REDACTED
from continuity.analysis.text.patterns import lazy_pattern
from continuity.sources.hosts.profile import profile_of

_PLAIN_ID = lazy_pattern(r"\w[\w.:-]*", re.ASCII)  # no shell expands it, and no host takes it for an option or a path
_ON_A_DRIVE = lazy_pattern(r"[A-Za-z]:[\\/][^'‘’‚‛]*")  # PowerShell ends a quotation at any of these


def resume_command(host: str | None, session_id: str, directory: str | None) -> str | None:
    """None where the host has no such command, or the line would not mean the same in every shell.

    It changes to the folder in which the session began, since a host goes on working in the one that it starts in.
    """
    words = profile_of(host or "").resume_words
    if not words or not _PLAIN_ID.fullmatch(session_id):
        return None
    command = shlex.join((*words, session_id))
    if not directory or FORGOTTEN in directory or REDACTED in directory:
        return command
    if _ON_A_DRIVE.fullmatch(directory):
        directory = directory.replace("\\", "/")
    elif not directory.startswith("/") or "\\" in directory:  # fish obeys a backslash even in single quotes
        return None
    return f"cd {shlex.quote(directory)} && {command}" if directory.isprintable() else None
