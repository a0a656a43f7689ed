from datetime import datetime
from typing import Literal

from pydantic import Field

from tenants.schemas import Out, Schema
from tenants.subjects.rules import Attributes


class TokenIn(Schema):
    attributes: Attributes | None = Field(
        None, description="What the subject rules see. Left out, those of X-Core-Subject are used."
    )
    expires_in: int = Field(900, ge=1, le=86_400, description="Seconds until the token stops working.")


class TokenOut(Out):
    object: Literal["subject_token"] = "subject_token"
    subject_id: str
    token: str
    expires_at: datetime
