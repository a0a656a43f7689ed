import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def names(*files):
    return {name for file in files for name in re.findall(r"\bCORE_[A-Z_]*[A-Z]\b", file.read_text())}


def test_every_setting_is_documented_and_every_documented_one_exists():
    assert names(ROOT / "docs/configuration.md") == names(*ROOT.glob("config/**/*.py"))
