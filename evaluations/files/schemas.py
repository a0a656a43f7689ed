from base64 import b64decode
from typing import Literal

from pydantic import ConfigDict, Field

from evaluations.files.sources import Notice, Source
from evaluations.runs.schemas import RunOptions
from evaluations.suites.schemas import Agents, Concurrency, Scenarios
from tenants.errors import Invalid
from tenants.schemas import Description, Name, Number, Out, Query, Ref, Schema

SuiteFormat = Literal["yaml", "json", "csv", "xlsx"]
Dialect = Literal["trialcore", "table", "promptfoo"]


class Definition(Schema):
    """The body that makes an agent, a tool or a model. Its own route validates the rest."""

    model_config = ConfigDict(extra="allow")

    name: Name


class SuiteFile(Schema):
    """A suite as a file holds it: agents and the judge by name, so that it fits any installation."""

    id: Ref | None = Field(None, description="Only needed where several suites have this name.")
    name: Name
    description: Description = ""
    agents: list[Name | Definition] = Field([], max_length=32)
    judge_model: Name | None = None
    concurrency: Concurrency | None = None
    models: list[Definition] = Field([], max_length=100)
    tools: list[Definition] = Field([], max_length=1000)
    scenarios: Scenarios

    @property
    def agent_names(self) -> list[str]:
        return [agent if isinstance(agent, str) else agent.name for agent in self.agents]


class Upload(Schema):
    name: Name = Field(description="Its extension tells the format.")
    content: str
    encoding: Literal["text", "base64"] = "text"

    def source(self) -> Source:
        try:
            data = (
                self.content.encode()
                if self.encoding == "text"
                else b64decode("".join(self.content.split()), validate=True)
            )
        except ValueError:
            raise Invalid("files", f"The content of {self.name} is not base64.") from None
        return Source(self.name, data)


class _Files(Schema):
    files: list[Upload] = Field(
        min_length=1, max_length=200, description="The suite, then the files that it refers to."
    )
    judge_model: Name | None = Field(None, description="In place of the file's.")


class ImportIn(_Files):
    name: Name | None = Field(None, description="In place of the file's.")
    agents: Agents | None = Field(None, description="Names or ids, in place of the file's.")
    replace: bool = Field(False, description="If an evaluation has this name, write its next version.")
    evaluation_id: Ref | None = Field(
        None, description="Write the next version of this one, whatever its name."
    )
    dry_run: bool = Field(False, description="Say what would happen, and write nothing.")


class FileRunIn(_Files, RunOptions):
    partial: bool = Field(False, description="Run the file although checks or tests in it were left out.")


class ScenarioCounts(Out):
    added: int
    changed: int
    removed: int
    same: int


class ImportOut(Out):
    object: Literal["evaluation_import"] = "evaluation_import"
    dry_run: bool
    action: Literal["created", "updated", "unchanged"] | None = None
    obstacle: str | None = Field(None, description="In a dry run: why the import would be refused.")
    evaluation_id: str | None = None
    version: int | None = None
    dialect: Dialect
    scenarios: ScenarioCounts
    notices: list[Notice]
    missing_files: list[str] = Field(description="Referred to, and not among the files.")
    suite: SuiteFile


class SuiteExport(Query):
    format: SuiteFormat = "yaml"
    version: Number | None = None


class RunExport(Query):
    format: Literal["json", "csv", "junit"] = "json"
