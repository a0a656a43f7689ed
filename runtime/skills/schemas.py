from typing import Annotated, Literal

from pydantic import StringConstraints

from runtime.versions.schemas import VersionedOut, VersionOut
from tenants.schemas import LongText, Out, Schema, omitted

SkillName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]


class SkillContent(Schema):
    skill_md: LongText = omitted()


class SkillIn(Schema):
    name: SkillName
    skill_md: LongText


class _Shown(Out):
    description: str
    skill_md: str


class SkillOut(_Shown, VersionedOut):
    object: Literal["skill"] = "skill"


class SkillVersionOut(_Shown, VersionOut):
    object: Literal["skill_version"] = "skill_version"
