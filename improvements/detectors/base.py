"""What a detector is and what it yields. Budgets, pseudonymisation and saving are the analysis's."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import Field

from improvements.proposals.models import MAIN
from runtime.agents.models import Agent
from runtime.memory.models import Memory, MemoryStore
from runtime.turns.models import Response
from runtime.versions.models import Versioned
from tenants.schemas import Json, Schema

if TYPE_CHECKING:
    from improvements.analyses.window import Window

MAX_EVIDENCE = 20
Share = Annotated[float, Field(gt=0, le=1)]
Count = Annotated[int, Field(ge=1, le=1_000_000)]


@dataclass
class Draft:
    """One proposal of a finding. `target` may be an unsaved row, for something that does not exist yet.

    `title` and `summary` are the finding's unless given. Further drafts each name their `part`.
    """

    kind: str
    target: Versioned | MemoryStore
    change: Json | None = None
    rationale: str | None = None
    part: str = MAIN
    title: str | None = None
    summary: str | None = None


@dataclass
class Finding:
    """Something that was measured. Yield it also when it does not fire, if its share is known.

    `key` is the same in every analysis, and holds no personal data. `drafts` is called only when
    a proposal is really to be written, so that no model call is spent on a known or dismissed finding.
    `impact` orders the inbox: about how many turns in the window it concerns.
    """

    agent: Agent | None
    key: str
    figures: Json
    fires: bool = True
    title: str = ""
    summary: str = ""
    impact: float = 0
    evidence: Callable[[], Sequence[Response | Memory]] = field(default=list)
    drafts: Callable[[], list[Draft]] = field(default=list)


class Detector(Schema):
    """Its fields are its settings. The API calls it a check."""

    label: ClassVar[Any]  # Lazy translations, for the console.
    explanation: ClassVar[Any]
    needs_tracing: ClassVar[bool] = False
    needs_model: ClassVar[bool] = False
    reads_turns: ClassVar[bool] = True  # An agent with too few turns then resolves nothing.

    enabled: bool = True
    threshold: Any = None

    @classmethod
    def name(cls) -> str:
        return cls.__module__.rpartition(".")[2]

    def detect(self, window: "Window") -> Iterator[Finding]:
        raise NotImplementedError
