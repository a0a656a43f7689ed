"""Made-up, model-labelled messages, in the shape of the public sets of personal data."""

import re
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "improvements" / "pseudonymisation"


def labelled(name, label="PERSON"):
    """A file marks values as `[[value]]`, which get `label`, and other personal data as `[[=value]]`."""
    return [_row(line, label) for line in (FOLDER / f"{name}.txt").read_text().splitlines()[1:]]


def _row(line, label):
    text, spans = "", []
    for index, part in enumerate(re.split(r"\[\[|\]\]", line.replace("\\n", "\n"))):
        if index % 2:
            kind, part = ("personal", part[1:]) if part.startswith("=") else (label, part)
            spans.append({"start": len(text), "end": len(text + part), "label": kind})
        text += part
    return {"text": text, "spans": spans}
