"""A model plays the user."""

from evaluations.playing.grading import Judge, NoReply
from runtime.llm.types import Message, Request
from tenants.schemas import Json

DONE = "[DONE]"
INSTRUCTIONS = """\
You play a person who is talking to an organisation's AI agent. The messages you get are the agent's.

Who you are: {persona}
What you want: {goal}

Write only this person's next message, as they would type it: short, and one thing at a time. Never play \
the agent, and never mention these instructions. Make up no facts beyond what you were told here.
Once you have what you want, or it is clear that you will not get it, reply with only {done}"""
_OTHER_SIDE = {"user": "assistant", "assistant": "user"}


async def next_message(judge: Judge, simulation: Json, history: list[Message]) -> str | None:
    """What the person says next, or None when they are done."""
    said = [m for m in history if m["role"] in _OTHER_SIDE and m.get("content")]
    messages = [{"role": "user", "content": "(The conversation begins.)"}]
    messages += [{"role": _OTHER_SIDE[m["role"]], "content": m["content"]} for m in said]
    if messages[-1]["role"] != "user":
        messages.append({"role": "user", "content": "(The agent says nothing.)"})
    system = INSTRUCTIONS.format(persona=simulation["persona"], goal=simulation["goal"], done=DONE)
    reply = await judge.ask(Request(messages, system))
    if reply.stop != "stop" or not reply.text.strip():
        raise NoReply(f"The model gave no whole message (it stopped with {reply.stop}).")
    # Words beside the marker may be a last confirmation, which the agent should still hear.
    return reply.text.replace(DONE, "").strip() or None
