from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

from pydantic import Field, create_model

from improvements.detectors import DETECTORS
from improvements.proposals.changes import KINDS
from tenants.clock import Cron, Timezone
from tenants.schemas import Json, Money, Name, Out, Ref, Schema

Terms = Annotated[list[Name], Field(max_length=1000)]


def _part(model: Any) -> Any:
    return Field(default_factory=model)


if TYPE_CHECKING:
    Checks: TypeAlias = Any
    Levels: TypeAlias = Any
else:
    Checks = create_model(
        "ImprovementChecks",
        __base__=Schema,
        **{name: (detector, _part(detector)) for name, detector in DETECTORS.items()},
    )
    Levels = create_model(
        "ApplyLevels",
        __base__=Schema,
        **{name: (Literal[kind.levels], "propose") for name, kind in KINDS.items()},
    )


class Pseudonymisation(Schema):
    """It cannot be switched off."""

    extra_terms: Terms = Field([], description="Always masked.")
    keep_terms: Terms = Field([], description="Never masked, such as product names.")


class Settings(Schema):
    enabled: bool = Field(False, description="Turning it on is the organisation's consent.")
    cron: Cron = "0 3 * * 1"
    timezone: Timezone = "UTC"
    window_days: Annotated[int, Field(ge=1, le=366)] = 14
    min_turns: Annotated[int, Field(ge=1, le=1_000_000)] = 20
    dismiss_quiet_days: Annotated[int, Field(ge=0, le=3650)] = 30
    max_model_calls: Annotated[int, Field(ge=0, le=10_000)] = 200
    pseudonymisation: Pseudonymisation = _part(Pseudonymisation)
    checks: Checks = _part(Checks)
    apply_level: Levels = _part(Levels)
    trial_key_id: Ref | None = Field(None, description="Trials run as this key, and its cap is their budget.")
    prove_automatically: bool = False


class LastMonthOut(Out):
    analyses: int
    proposals: int
    model_calls: int
    cost_eur: Money | None


class SettingsOut(Out):
    id: str = Field(description="The organisation's.")
    object: Literal["improvement_settings"] = "improvement_settings"
    enabled: bool
    cron: str
    timezone: str
    window_days: int
    min_turns: int
    dismiss_quiet_days: int
    max_model_calls: int
    pseudonymisation: Pseudonymisation
    checks: dict[str, Json]
    apply_level: dict[str, str]
    trial_key_id: str | None
    prove_automatically: bool
    next_run_at: datetime | None
    last_month: LastMonthOut


class AnalysisModelOut(Out):
    object: Literal["improvement_model"] = "improvement_model"
    model: str | None
    source: Literal["organisation", "deployment"] | None
