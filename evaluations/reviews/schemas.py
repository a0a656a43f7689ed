from typing import Literal

from pydantic import Field

from evaluations.runs.schemas import Repeats
from tenants.schemas import Description, Out, Ref, Schema


class ReviewIn(Schema):
    scenario_id: Ref
    step_id: Ref
    repeat: Repeats = 1
    check: int = Field(ge=0, description="The check's place in its step, from 0.")
    outcome: Literal["passed", "failed"]
    note: Description = Field("", description="Needed when the outcome differs from the judge's.")


class AgreementOut(Out):
    object: Literal["judge_agreement"] = "judge_agreement"
    judge_model: str
    reviews: int
    rate: float
    kappa: float | None = Field(description="Null while judge and operators only ever gave one outcome.")
