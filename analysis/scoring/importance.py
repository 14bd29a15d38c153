"""How much a turn would be missed, from 1 to 10."""

import math
from collections.abc import Mapping

from continuity.analysis.scoring.speech import Speech
from continuity.analysis.speech.cues import cues_in, words_of
from continuity.analysis.speech_acts import is_correction
from continuity.analysis.text.tokens import count_tokens

_CUE_POINTS = {"reason": 1, "choice": 1, "lasting": 1, "failure": 0.75, "denial": 0.5, "wish": 0.5}
_MOST_FOR_CUES = 3
_SHORT_TOKENS, _MOST_DOUBLINGS = 20, 3
_PERSON, _CORRECTION, _ANNOUNCEMENT, _SHIFT = 2, 1.5, -0.75, 1
_PER_OVERLAY_POINT = 0.15
_CHORES = "O5_operational"  # a commit or a restart is soon of no interest


def importance(speech: Speech, overlay_scores: Mapping[str, float], novelty: float, *, is_shift: bool) -> int:
    """An "ok" is far from everything and so is novel. Weighing by substance keeps it routine."""
    text = speech.subject if speech.content else ""
    cues = cues_in(text, words_of(text))
    points = min(math.log2(max(count_tokens(text) / _SHORT_TOKENS, 1)), _MOST_DOUBLINGS)
    points += min(sum(_CUE_POINTS.get(cue, 0) for cue in cues), _MOST_FOR_CUES)
    points += novelty + _PER_OVERLAY_POINT * max(score for key, score in overlay_scores.items() if key != _CHORES)
    if speech.by_person:
        points += _PERSON + _CORRECTION * is_correction(text)
    elif "intent" in cues:
        points += _ANNOUNCEMENT
    return min(max(int(1 + (0.1 + 0.9 * speech.substance) * points + _SHIFT * is_shift + 0.5), 1), 10)
