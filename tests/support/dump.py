import subprocess

from config import postgres


def database_dump(url):
    """All rows as `pg_dump` writes them, with binary columns readable."""
    command = [postgres.program("pg_dump"), "--data-only", url]
    options = {"PGOPTIONS": "-c bytea_output=escape"}
    return subprocess.run(command, env=options, check=True, capture_output=True, text=True).stdout
