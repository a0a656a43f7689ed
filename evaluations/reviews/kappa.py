from collections.abc import Mapping


def agreement(counts: Mapping[tuple[bool, bool], int]) -> tuple[float, float | None]:
    """The rate of agreement and Cohen's kappa, from how often each (judge, person) pair occurred.

    Kappa is unknown while both only ever gave one and the same answer: chance explains that fully.
    """
    total = sum(counts.values())
    rate = sum(count for (judge, person), count in counts.items() if judge == person) / total
    by_judge = sum(count for (judge, _), count in counts.items() if judge) / total
    by_person = sum(count for (_, person), count in counts.items() if person) / total
    chance = by_judge * by_person + (1 - by_judge) * (1 - by_person)
    return rate, (rate - chance) / (1 - chance) if chance < 1 else None
