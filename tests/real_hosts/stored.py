"""Finding things in the rows that a played day left in the store."""


def holding(rows, text, column="content"):
    return [row for row in rows if text in (row[column] or "")]


def prompt_turn(turns, prompt):
    """The person's one turn with these words. It fails if they were lost or stored twice."""
    found = [turn for turn in holding(turns, prompt) if turn["role"] == "user" and not turn["agent"]]
    assert len(found) == 1, f"{prompt!r} is stored {len(found)} times"
    return found[0]


def complaints(checks):
    return [check for check in checks if check["status"] != "ok"]
