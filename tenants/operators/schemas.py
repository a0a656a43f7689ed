from typing import Annotated, Literal

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from pydantic import AfterValidator, Strict, StringConstraints

from tenants.operators.roles import Role
from tenants.schemas import Name, Ref, Schema


def _email(text: str) -> str:
    try:
        validate_email(text)
    except ValidationError as error:
        raise ValueError(error.messages[0]) from None
    return text


Email = Annotated[
    str, StringConstraints(strip_whitespace=True, to_lower=True, max_length=254), AfterValidator(_email)
]
Password = Annotated[str, StringConstraints(max_length=1000)]
RoleNumber = Annotated[Role, Strict(False)]


class ProfileIn(Schema):
    name: Name


class PasswordIn(Schema):
    password: Password


class AccountIn(ProfileIn, PasswordIn):
    pass


class SetupIn(AccountIn):
    email: Email
    organisation: Name


class InvitationIn(Schema):
    email: Email
    role: RoleNumber


class GrantIn(Schema):
    target: Ref
    level: Literal["edit", "publish"]
