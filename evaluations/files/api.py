from django.http import HttpResponse

from evaluations.files.reports import run_write
from evaluations.files.running import file_run
from evaluations.files.schemas import FileRunIn, ImportIn, ImportOut, RunExport, SuiteExport
from evaluations.files.services import suite_import
from evaluations.files.writing import suite_file, suite_write
from evaluations.runs.models import Run
from evaluations.runs.schemas import RunOut
from evaluations.suites.models import NEEDS, Suite
from tenants.api.media import download, media
from tenants.api.views import ApiViewSet, endpoint

JSON, CSV = "application/json", "text/csv"
SUITE_TYPES = {
    "yaml": "application/yaml",
    "json": JSON,
    "csv": CSV,
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
RUN_TYPES = {"json": JSON, "csv": CSV, "junit": "application/xml"}


class SuiteFileApi(ApiViewSet):
    capability = NEEDS

    @endpoint(body=ImportIn, returns=ImportOut)
    def create(self, body: ImportIn) -> ImportOut:
        """Import an evaluation from a YAML, JSON, CSV, XLSX or promptfoo file.

        What cannot be carried over is listed in `notices`. With `dry_run`, nothing is written.
        """
        return suite_import(self.actor, body)

    @endpoint(query=SuiteExport)
    @media(gives=tuple(SUITE_TYPES.values()))
    def export(self, id: str, query: SuiteExport) -> HttpResponse:
        """Export an evaluation as a file that imports again."""
        file = suite_file(self.actor, Suite.find(self.actor, id), query.version)
        return download(suite_write(file, query.format), SUITE_TYPES[query.format], file.name, query.format)


class RunFileApi(ApiViewSet):
    capability = NEEDS

    @endpoint(body=FileRunIn, lists=RunOut, status=202, also=("threads",), idempotent=True)
    def create(self, body: FileRunIn) -> list[Run]:
        """Queue a preview run of a file for each of its agents. Nothing is published."""
        return file_run(self.actor, body)

    @endpoint(query=RunExport)
    @media(gives=tuple(RUN_TYPES.values()))
    def export(self, run_id: str, query: RunExport) -> HttpResponse:
        """Export a run as JSON, CSV or JUnit."""
        run, extension = Run.find(self.actor, run_id), query.format.replace("junit", "xml")
        return download(run_write(run, query.format), RUN_TYPES[query.format], run.id, extension)
