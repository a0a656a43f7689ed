"""How often verdicts are wrong, by seeded simulation: `python -m tests.benchmarks.verdicts [TRIALS]`."""

import sys
from collections import Counter
from dataclasses import dataclass, replace
from random import Random

from evaluations.comparisons.statistics import Pair, interval, verdict

SIZES = (5, 10, 32)


@dataclass(frozen=True)
class World:
    """Two agents on one suite. Every play draws its own luck, so pairing gives no free precision."""

    before: float = 0.9
    after: float = 0.9
    correlation: float = 0.2
    steps: tuple[int, ...] = (8,)
    repeats: int = 1
    broken: float = 0.0  # The chance that the candidate fails a whole scenario.
    breaks_from: int = 1  # Only scenarios of at least this many steps break.

    def pairs(self, random, scenarios):
        return [self.pair(random, random.choice(self.steps)) for _ in range(scenarios)]

    def pair(self, random, steps):
        broken = steps >= self.breaks_from and random.random() < self.broken
        after = 0 if broken else self.passed(random, steps, self.after)
        return Pair(steps, after - self.passed(random, steps, self.before))

    def passed(self, random, steps, rate):
        """Beta-binomial: any two steps of one play have the given correlation."""
        if rate == 1:
            return steps
        weight = 1 / self.correlation - 1
        lucks = [random.betavariate(rate * weight, (1 - rate) * weight) for _ in range(self.repeats)]
        return sum(random.random() < luck for luck in lucks for _ in range(steps)) / self.repeats


def variants(world):
    return {
        "correlation 0.2": world,
        "correlation 0.8": replace(world, correlation=0.8),
        "1 to 8 steps": replace(world, steps=UNEQUAL),
        "1 to 32 steps, mostly short": replace(world, steps=LOPSIDED),
        "5 repeats": replace(world, repeats=5),
    }


UNEQUAL, LOPSIDED = tuple(range(1, 9)), (1, 1, 1, 2, 2, 3, 8, 32)
STEADY, DROP = World(1, 1), World(0.9, 0.7)
SAME = variants(World()) | {
    "passes half": World(0.5, 0.5),
    "passes half, correlation 0.8": World(0.5, 0.5, 0.8),
}
LOSS = variants(World(0.9, 0.8)) | {
    "from 100%, correlation 0.8": World(1, 0.9, 0.8),
    "a tenth of scenarios break whole": replace(STEADY, broken=0.1),
    "the same, 1 to 8 steps": replace(STEADY, broken=0.1, steps=UNEQUAL),
    "the same, 1 to 32 steps": replace(STEADY, broken=0.1, steps=LOPSIDED),
    "the same, flaky agent": World(broken=1 / 9),
}
ONLY_LONG = replace(STEADY, steps=UNEQUAL, breaks_from=5, broken=0.1 * 36 / 26)


def share(world, scenarios, verdicts, trials):
    random = Random(f"{world} {scenarios}")
    counts = Counter(verdict(world.pairs(random, scenarios)) for _ in range(trials))
    return sum(counts[name] for name in verdicts) / trials


def coverage(world, scenarios, trials):
    random, truth = Random(f"{world} {scenarios}"), world.after * (1 - world.broken) - world.before
    intervals = (interval(world.pairs(random, scenarios)) for _ in range(trials))
    return sum(low <= truth <= high for low, high in intervals) / trials


def table(title, worlds, measure):
    print(f"\n| {title} | {' | '.join(f'{size} scenarios' for size in SIZES)} |\n|---|--:|--:|--:|")
    for name, world in worlds.items():
        print(f"| {name} | {' | '.join(f'{measure(world, size):.1%}' for size in SIZES)} |", flush=True)


def main(trials=4000):
    def called(*verdicts):
        return lambda world, size: share(world, size, verdicts, trials)

    table("The same agent called `better` or `worse`", SAME, called("better", "worse"))
    losses = LOSS | {"only the longer half breaks": ONLY_LONG}
    table("A loss of 10 points called `no_worse`", losses, called("no_worse"))
    table("A drop from 90% to 70% called `worse`", variants(DROP), called("worse"))
    table(
        "The same agent called `no_worse`",
        {"1 repeat": World(), "5 repeats": World(repeats=5)},
        called("no_worse"),
    )
    covered = {"no change": World(), "90% to 70%": DROP, "a tenth break whole": replace(STEADY, broken=0.1)}
    table("The interval holds the truth", covered, lambda world, size: coverage(world, size, trials // 4))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
