"""The files that a caller sent, and places in them. Nothing here opens a path."""

import json
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from evaluations.files.sizes import MAX_BYTES, TOO_LARGE
from tenants.errors import Invalid, TooLarge
from tenants.schemas import Out

TABLES = (".csv", ".tsv", ".xlsx")
TREES = (".yaml", ".yml", ".json", ".jsonl")
MAX_VALUES = 500_000
MAX_CHARACTERS = 20_000_000
MAX_NOTICES = 1000


def size_check(size: int) -> None:
    if size > MAX_BYTES:
        raise TooLarge(TOO_LARGE)


class Place(NamedTuple):
    file: str
    line: int | None = None
    unit: str = "line"

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}, {self.unit} {self.line}"

    def refusal(self, message: str) -> Invalid:
        return Invalid("files", f"{self}: {message}")


class Notice(Out):
    """What was not carried over as written. After a `warning` the suite tests less than the file did."""

    level: Literal["warning", "info"]
    file: str
    line: int | None
    place: str
    message: str


@dataclass(frozen=True)
class Source:
    name: str
    data: bytes

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name)

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def text(self) -> str:
        try:
            return self.data.decode(json.detect_encoding(self.data))
        except UnicodeDecodeError as error:
            place = Place(self.name, self.data.count(b"\n", 0, error.start) + 1)
            raise place.refusal(
                "this is not UTF-8 text. Save the file as UTF-8 (in Excel: CSV UTF-8)."
            ) from None


@dataclass
class Reading:
    """One import: its files, what it has to report, and how far they have expanded."""

    sources: list[Source]
    missing: list[str] = field(default_factory=list)
    _notices: dict[tuple[Place, str], Notice] = field(default_factory=dict)
    _used: set[str] = field(default_factory=set)
    values: int = 0
    characters: int = 0

    def __post_init__(self) -> None:
        size_check(sum(len(source.data) for source in self.sources))

    def spend(self, values: int, characters: int) -> None:
        self.values += values
        self.characters += characters
        if self.values > MAX_VALUES or self.characters > MAX_CHARACTERS:
            raise TooLarge(
                f"The files expand to more than {MAX_VALUES:,} values or {MAX_CHARACTERS:,} characters."
            )

    def find(self, reference: str) -> list[Source]:
        """The files that a reference or glob names. A browser sends names without their folders."""
        wanted = PurePosixPath(reference)
        for pattern in (str(wanted), wanted.name):
            if found := [source for source in self.sources[1:] if _matches(source.name, pattern)]:
                self._used.update(source.name for source in found)
                return sorted(found, key=lambda source: source.name)
        if reference not in self.missing:
            self.missing.append(reference)
        return []

    def unused(self) -> list[Source]:
        return [source for source in self.sources[1:] if source.name not in self._used]

    def warn(self, place: Place, message: str) -> None:
        self._note("warning", place, message)

    def inform(self, place: Place, message: str) -> None:
        self._note("info", place, message)

    @property
    def notices(self) -> list[Notice]:
        return sorted(self._notices.values(), key=lambda notice: (notice.file, notice.line or 0))

    def _note(self, level: Literal["warning", "info"], place: Place, message: str) -> None:
        notice = Notice(level=level, file=place.file, line=place.line, place=str(place), message=message)
        self._notices[place, message] = notice
        if len(self._notices) > MAX_NOTICES:
            raise place.refusal(
                f"more than {MAX_NOTICES:,} things cannot be carried over, such as: {message}"
            )


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern.replace("**/", "*"))
