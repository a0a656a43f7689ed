from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, StringConstraints, model_validator

from runtime.prompts.values import Variables
from runtime.turns.models import Response, Thread
from tenants.api.paging import Period
from tenants.schemas import Description, Json, LongText, Money, Number, Out, Ref, Schema

Rating = Literal["up", "down"]
SkillRef = Annotated[str, StringConstraints(pattern=r"^[^@]{1,200}(@[1-9][0-9]{0,8})?$")]


class TurnIn(Schema):
    agent_id: Ref
    input: Annotated[LongText, Field(min_length=1)]
    agent_version: Number | None = None
    thread_id: Ref | None = None
    variables: Variables = {}
    tool_variables: Variables = Field({}, description="Used for this turn only, and never stored.")
    skills: list[SkillRef] = Field([], max_length=32, description="Extra skills, as `name` or `name@N`.")


class FeedbackIn(Schema):
    rating: Rating
    comment: Description | None = None


class ThreadFilter(Period):
    prefix: ClassVar[str] = Thread.prefix

    agent_id: str | None = None
    subject_id: str | None = None
    origin: Literal["live", "import", "otlp", "console", "run", "trial"] | None = None
    outcome: str | None = None


class ResponseFilter(ThreadFilter):
    prefix: ClassVar[str] = Response.prefix

    thread_id: str | None = None


class ToolCallOut(Out):
    name: str
    arguments: Any
    error: str | None


class TokensOut(Out):
    input_tokens: int | None
    cached_input_tokens: int | None
    output_tokens: int | None


class _Spoken(Out):
    id: str
    agent_id: str
    subject_id: str | None
    run_id: str | None
    origin: str
    outcome: str
    created_at: datetime


class ResponseOut(_Spoken):
    object: Literal["response"] = "response"
    thread_id: str
    agent_version: int | None
    status: Literal["completed", "failed", "errored"]
    reason: str | None
    input: str
    output_text: str
    tool_calls: list[ToolCallOut] | None = Field(
        description="Null where an external agent does not report them."
    )
    tools_found: list[str] | None
    skills_loaded: list[str]
    model: str | None
    usage: TokensOut
    cost_eur: Money | None
    latency_ms: int | None
    rating: Rating | None
    feedback_comment: str | None

    @model_validator(mode="before")
    @classmethod
    def _with_usage(cls, response: Response) -> Json:
        return vars(response) | {"usage": response}


class ThreadOut(_Spoken):
    object: Literal["thread"] = "thread"
    external_id: str | None
    metadata: Json
    turn_count: int
    updated_at: datetime


class WholeThreadOut(ThreadOut):
    responses: list[ResponseOut] = Field(validation_alias="turns")


class TraceOut(Out):
    id: str = Field(validation_alias="response_id")
    object: Literal["trace"] = "trace"
    system: str | None
    messages: list[Json]
    details: Json
    spans: list[Json] = Field(description="What the agent sent over OTLP for this turn.")
