"""Takes one running server's data and settings to another, of a newer version."""

import os
import subprocess
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from itemcf_db.address import Connection

GIVEN_SETTINGS = r"""
SELECT lower(name), regexp_replace(setting, '([''\\])', '\\\1', 'g') FROM pg_file_settings ORDER BY seqno"""


def copy_cluster(folder: Path, source: str, target: str) -> bool:
    """Dump and restore, which unlike pg_upgrade works between differently built PostgreSQLs. False if it fails."""
    restore = [str(folder / "psql"), "-Xq", "-v", "ON_ERROR_STOP=1", "-o", os.devnull, "-d", target]
    with (
        suppress(BrokenPipeError),  # psql has stopped at an error
        subprocess.Popen([folder / "pg_dumpall", "-d", source], stdout=subprocess.PIPE) as dump,
        subprocess.Popen(restore, stdin=subprocess.PIPE) as load,
    ):
        assert dump.stdout and load.stdin
        own_role = b"CREATE ROLE itemcf;\n"  # initdb has made it
        load.stdin.writelines(takewhile(lambda line: line != own_role, dump.stdout))
        load.stdin.writelines(dump.stdout)
        load.communicate(b"\\connect postgres\nVACUUM ANALYZE;\n")
    return dump.returncode == load.returncode == 0


def configuration_for(target: Connection, source: Connection) -> str:
    """What the source's files set, ALTER SYSTEM's too, as far as the target still has those settings."""
    known = {name for (name,) in target.execute("SELECT lower(name) FROM pg_settings")}
    given = source.execute(GIVEN_SETTINGS)
    return "".join(f"{name} = '{value}'\n" for name, value in given if name in known or "." in name)
