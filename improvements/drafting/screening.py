"""The one rule for what a model's text may not carry into an agent, a skill, a memory or a suite."""

from collections.abc import Iterable, Sequence

from improvements.analyses.window import Window
from improvements.pseudonymisation import too_close
from runtime.agents.models import Agent


def passes(
    window: Window,
    agent: Agent | None,
    texts: Iterable[str | None],
    sources: Sequence[str] = (),
    *,
    placeholders: bool = False,
) -> bool:
    """Whether a draft made of `texts` may be proposed. If not, the reason has been counted.

    `placeholders` allows those, for a change in which the reviewer fills them in.
    """
    written = [text for text in texts if text]
    allowed = {"placeholder"} if placeholders else set()
    if any(set(window.pseudonymiser(agent).personal(text)) - allowed for text in written):
        window.count("about_a_person")
        return False
    if any(too_close(text, source) for text in written for source in sources):
        window.count("too_close_to_source")
        return False
    return True


def explanation(window: Window, agent: Agent | None, text: str) -> str | None:
    """A model's reasons, for the reviewer. A link or a name in them did not come from us, and is masked."""
    pseudonymiser = window.pseudonymiser(agent)
    return (pseudonymiser.text(text) if set(pseudonymiser.personal(text)) - {"placeholder"} else text) or None
