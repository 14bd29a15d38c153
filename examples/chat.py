"""A chat for many users that survives a restart: python examples/chat.py HOME USER MESSAGE"""

import sys
from uuid import uuid4

from continuity import Continuity


def model(messages):
    """Call your own model here."""
    said = [message["content"] for message in messages if message["role"] == "user"]
    return {"role": "assistant", "content": f"So far you have said: {' | '.join(said)}"}


def answer(memory, user, text, request_id):
    mine = memory.for_owner(user)
    history = [turn.item for turn in mine.turns("chat", limit=40)]
    earlier = {"role": "system", "content": mine.restore(text, budget=1000).text}
    asked = {"role": "user", "content": text}
    reply = model([earlier, *history, asked])
    mine.record_turns(
        {"session_id": "chat", "session_key": "chat", "turn_id": f"{request_id}.{number}", "item": message, **message}
        for number, message in enumerate([asked, reply])
    )
    return reply["content"]


if __name__ == "__main__":
    home, user, text = sys.argv[1:]
    with Continuity(home) as memory:
        print(answer(memory, user, text, request_id=uuid4()))
