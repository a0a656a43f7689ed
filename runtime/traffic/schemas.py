from pydantic import Field

from tenants.schemas import Out

MAX_LISTED = 1000


class LineError(Out):
    line: int
    message: str


class ImportReport(Out):
    """Counts conversations. One is skipped when it holds nothing that was not stored already."""

    imported: int = 0
    skipped: int = 0
    errors: list[LineError] = Field([], description=f"The first {MAX_LISTED}, then one that counts the rest.")
    refused: int = Field(0, exclude=True)

    def refuse(self, line: int, message: str) -> None:
        self.refused += 1
        if self.refused <= MAX_LISTED:
            self.errors.append(LineError(line=line, message=message))
        else:
            rest = f"{self.refused - MAX_LISTED} more lines were refused, of which this is the last."
            self.errors[MAX_LISTED:] = [LineError(line=line, message=rest)]
