"""Memory records that say the same thing about different people."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from django.db.models import Count, Max, QuerySet
from django.db.models.functions import Left

from improvements.analyses.gate import Quote
from improvements.grouping import LONGEST_TEXT, group
from runtime.memory.models import Memory

MAX_WORDINGS = 10_000
MAX_GROUPS = 50
MAX_RECORDS = 200


@dataclass
class Echo:
    """`records` holds the newest of each person, for at most `MAX_RECORDS` of the `people`."""

    people: int
    records: list[Memory]

    @property
    def texts(self) -> list[str]:
        return [record.text for record in self.records]

    @property
    def quotes(self) -> list[Quote]:
        return [Quote(record.text, record) for record in self.records]


def echoes(
    records: QuerySet[Memory],
    least: int,
    likeness: float,
    apart: Callable[[str], Hashable] = lambda text: None,
) -> list[Echo]:
    """Groups of at least `least` people, the largest first. Texts for which `apart` differs never meet."""
    personal = records.filter(subject_id__isnull=False).annotate(wording=Left("text", LONGEST_TEXT))
    counted = personal.values_list("wording").annotate(
        people=Count("subject_id", distinct=True), newest=Max("id")
    )
    wordings = list(counted.order_by("-people", "-newest")[:MAX_WORDINGS])
    groups: dict[Hashable, list[tuple[str, int]]] = defaultdict(list)
    for number, members in enumerate(group([wording for wording, _, _ in wordings], likeness)):
        for wording, people, _ in (wordings[index] for index in members):
            groups[number, apart(wording)].append((wording, people))
    by_size = sorted(groups.values(), key=lambda alike: -sum(people for _, people in alike))
    likely = [alike for alike in by_size[:MAX_GROUPS] if sum(people for _, people in alike) >= least]
    found = [_echo(personal.filter(wording__in=[wording for wording, _ in alike])) for alike in likely]
    return sorted((echo for echo in found if echo.people >= least), key=lambda echo: -echo.people)


def _echo(records: QuerySet[Memory]) -> Echo:
    newest = list(records.values("subject_id").annotate(newest=Max("id")).values_list("newest", flat=True))
    return Echo(
        len(newest), list(Memory.objects.filter(pk__in=sorted(newest)[-MAX_RECORDS:]).order_by("-id"))
    )
