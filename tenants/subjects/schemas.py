from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from tenants.schemas import Name, Out, Schema
from tenants.subjects.rules import Value


class TokenIn(Schema):
    attributes: Annotated[dict[Name, Value | list[Value]], Field(max_length=64)] | None = Field(
        None, description="What the subject rules see. Left out, those of X-Core-Subject are used."
    )
    expires_in: int = Field(900, ge=1, le=86_400, description="Seconds until the token stops working.")


class TokenOut(Out):
    object: Literal["subject_token"] = "subject_token"
    subject_id: str
    token: str
    expires_at: datetime
