from runtime.memory.models import Memory
from runtime.ranking import rank

SEARCHED = 1000
RECALLED = 10


def recall(store_id: str, subject_id: str | None, message: str) -> list[str]:
    """The shared records that bear on the message, then the person's: all of those while they are few."""
    records = Memory.objects.filter(store_id=store_id).order_by("-id").values_list("text", flat=True)
    shared = list(records.filter(subject_id=None)[:SEARCHED])
    own = list(records.filter(subject_id=subject_id)[:SEARCHED]) if subject_id else []
    return _bearing(message, shared) + (own if len(own) <= RECALLED else _bearing(message, own))


def _bearing(message: str, texts: list[str]) -> list[str]:
    return [texts[index] for index in rank(message, texts, RECALLED)]
