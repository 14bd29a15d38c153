"""The names of the months and the spelling of a day, for every pattern that reads a date."""

_MONTHS = "january february march april may june july august september october november december"
_STEMS = [name[:3] for name in _MONTHS.split()]

MONTH_STEM = "|".join(_STEMS)
MONTH_NAME = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS.split()) + "|sept"
DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"


def month_number(month: str) -> int:
    """From digits, or from a name in lower case."""
    return int(month) if month.isdigit() else _STEMS.index(month[:3]) + 1
