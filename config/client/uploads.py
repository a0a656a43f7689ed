"""A suite file and the files that it refers to, as the API takes them."""

import base64
from pathlib import Path

from config.client.connection import Connection, Failure, Json
from config.client.terminal import one_line, tell
from evaluations.files.sizes import MAX_BYTES, TOO_LARGE

SUFFIXES = (".yaml", ".yml", ".json", ".jsonl", ".csv", ".tsv", ".xlsx")
_ROUNDS = 4


def preview(api: Connection, path: Path, **options: object) -> tuple[list[Json], Json]:
    """The files to send, and what the server makes of them. It names the files that it still lacks."""
    files = {path.name: path.read_bytes()}
    for _ in range(_ROUNDS):
        # A server hangs up on a body far past its limit before its refusal can be read.
        if sum(map(len, files.values())) > MAX_BYTES:
            raise Failure(f"{path}: {TOO_LARGE}")
        uploads = [
            {"name": name, "content": base64.b64encode(data).decode(), "encoding": "base64"}
            for name, data in files.items()
        ]
        result = api.post("/evaluations/import", {"files": uploads, "dry_run": True, **options})
        found = _beside(path.parent.resolve(), result["missing_files"], list(files.values()))
        if found.keys() <= files.keys():
            return uploads, result
        files |= found
    raise Failure(f"{path} refers to files more than {_ROUNDS - 1} levels deep.")


def _beside(folder: Path, wanted: list[str], sent: list[bytes]) -> dict[str, bytes]:
    """Only what the user's own files name, and only from the config's folder or below it."""
    named = [
        name
        for name in wanted
        if any(name.encode() in data for data in sent) and not Path(name).is_absolute()
    ]
    paths = (path for name in named for path in folder.glob(name))
    inside = (path for path in paths if path.is_file() and path.resolve().is_relative_to(folder))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in inside}


def notices_heed(result: Json, partial: bool) -> None:
    """Without `partial`, a file that would test less than it says is refused."""
    for notice in result["notices"]:
        tell(f"{notice['level']}: {one_line(notice['place'])}: {one_line(notice['message'], 500)}")
    if not partial and any(notice["level"] == "warning" for notice in result["notices"]):
        raise Failure(
            "Part of the file was left out, so a pass would prove too little. --partial takes the rest."
        )
