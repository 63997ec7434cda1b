"""The PostgreSQL that starts by itself when there is no URL. It listens on a private Unix socket only."""

import logging
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock
from platformdirs import user_data_path

from itemcf_db import address
from itemcf_db.errors import ConnectionLost, ItemCFError
from itemcf_db.server import moving, programs
from itemcf_db.server.account import ServerAccount

log = logging.getLogger("itemcf_db")

CONFIGURATION = """
listen_addresses = ''
shared_buffers = 512MB
work_mem = 16MB
max_wal_size = 4GB
wal_level = minimal
max_wal_senders = 0
random_page_cost = 1.1
log_checkpoints = off
log_min_error_statement = fatal
"""
UNFINISHED = "data.itemcf-unfinished"  # deleted unasked, so it has a name that nobody else would choose
PATIENCE = 600  # seconds, for recovery after a crash


class PrivateServer:
    def __init__(self, home: Path | None = None) -> None:
        self.home = Path(home or os.environ.get("ITEMCF_HOME") or user_data_path("itemcf")).expanduser().resolve()
        self.data = self.home / "data"
        self._account = ServerAccount(self.home)
        self.url = f"postgresql://itemcf@/postgres?host={quote(str(self._account.runtime))}&port=5432"

    def connect(self) -> address.Connection:
        """Connect, starting the server if need be."""
        if connection := self._try_connect():
            return connection
        with self._locked():
            self._start()
        return address.connect(address.parse_url(self.url))

    def stop(self) -> bool:
        """Returns whether it was running."""
        if not self.data.exists():
            return False
        with self._locked():
            return self._stop()

    def upgrade(self) -> Path | None:
        """Move the data to the newest PostgreSQL here. Returns the old copy, or None if there is no newer one."""
        versions = programs.installations()
        if not self.data.exists() or max(versions, default=0) <= self._major():
            return None
        newest, old_copy = versions[max(versions)], self.home / f"data-{self._major()}"
        if old_copy.exists():
            raise ItemCFError(f"{old_copy} is in the way of the old copy. Move or delete it.")
        with self._locked():
            # Each side gets a socket that no client knows, so no write can fall between the dump and the switch.
            self._stop()
            source, target = (PrivateServer(self.home / "upgrade-from"), PrivateServer(self.home / "upgrade-to"))
            source.data, target.data = self.data, self.home / UNFINISHED
            try:
                target._stop()
                shutil.rmtree(target.data, ignore_errors=True)
                source._start()
                target._start(newest)
                is_copied = moving.copy_cluster(newest, source.url, target.url)
                if is_copied:
                    target._take_settings_of(source)
            finally:
                for server in (source, target):
                    server._stop()
            if is_copied:
                self.data.rename(old_copy)
                target.data.rename(self.data)
            else:
                shutil.rmtree(target.data)
            self._start()
        if not is_copied:
            raise ItemCFError("The upgrade failed, as shown above. The old data is unchanged and still in use.")
        return old_copy

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            self.home.mkdir(parents=True, exist_ok=True)
            with FileLock(self.home / "lock"):
                yield
        except OSError as error:
            raise ItemCFError(f"Cannot use {self.home}: {error}. Set ITEMCF_HOME to another folder.") from None

    def _take_settings_of(self, other: "PrivateServer") -> None:
        with self.connect() as own, other.connect() as theirs, (self.data / "postgresql.conf").open("a") as file:
            file.write(moving.configuration_for(own, theirs))
        for server in (other, self):
            server._stop()
        self._start()  # a setting that will not do shows now, before the switch

    def _try_connect(self) -> address.Connection | None:
        if not self._account.runtime.exists():
            return None
        self._account.check_private(self._account.runtime)
        try:
            return address.connect(address.parse_url(self.url))
        except ConnectionLost:
            return None

    def _start(self, folder: Path | None = None) -> None:
        self._account.own_folder(self._account.runtime)
        if not self.data.exists():
            self._create(folder or programs.find())
        deadline, failures = time.monotonic() + PATIENCE, 0
        while not (connection := self._try_connect()):
            if self._is_running():
                if not any(self._account.runtime.glob(".s.PGSQL.*")) and self._stop():
                    self._account.own_folder(self._account.runtime)  # a cleaner of /tmp took the socket
                elif time.monotonic() > deadline or self._pid_lines()[7:] == ["ready"]:
                    address.connect(address.parse_url(self.url)).close()  # raises, with the reason
                time.sleep(0.1)
                continue
            for stale in (self.data / "postmaster.pid", *self._account.runtime.glob(".s.PGSQL.*")):
                stale.unlink(missing_ok=True)
            # Our role is named as our schema is, so by default the user's own tables would be made in ours.
            options = f"-k {self._account.runtime} -c search_path=public,itemcf"
            started = self._pg_ctl("start", "-l", "{data}/server.log", "-o", options)
            if started.returncode == 0:
                if self.data.parent == self.home:
                    log.warning("Started a private PostgreSQL in %s. `itemcf db stop` stops it.", self.home)
                continue
            failures += 1
            if failures == 3:
                log_file = self.data / "server.log"
                reason = log_file.read_text(errors="replace")[-600:] if log_file.exists() else started.stderr
                raise ItemCFError(f"The private PostgreSQL in {self.data} did not start:\n{reason}")
        connection.close()

    def _stop(self) -> bool:
        if not self._is_running():
            return False
        self._account.own_folder(self._account.runtime)
        stopped = self._pg_ctl("stop", "-m", "fast")
        if stopped.returncode and self._is_running():
            raise ItemCFError(f"The private PostgreSQL did not stop: {stopped.stderr}")
        shutil.rmtree(self._account.runtime, ignore_errors=True)
        return True

    def _create(self, folder: Path) -> None:
        partial = self.home / UNFINISHED if self.data.parent == self.home else self.data
        shutil.rmtree(partial, ignore_errors=True)
        self._account.own_folder(partial)
        options = ("--username=itemcf", "--auth-local=trust", "--auth-host=reject", "--encoding=UTF8", "--locale=C")
        made = self._account.run(folder / "initdb", partial, *options)
        if made.returncode:
            raise ItemCFError(f"initdb failed in {partial}: {made.stderr}Set ITEMCF_HOME to another folder.")
        with (partial / "postgresql.conf").open("a") as configuration:
            configuration.write(CONFIGURATION)
        partial.rename(self.data)

    def _is_running(self) -> bool:
        """Whether any process works in the data folder. A pid file may be stale, empty or somebody else's pid."""
        if Path("/proc/self/cwd").exists():
            return self.data.exists() and self._account.has_server_in(self.data)
        return self.data.exists() and self._pg_ctl("status").returncode == 0

    def _pid_lines(self) -> list[str]:
        try:
            return [line.strip() for line in (self.data / "postmaster.pid").read_text().splitlines()]
        except FileNotFoundError:
            return []

    def _pg_ctl(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return self._account.run(programs.find(self._major()) / "pg_ctl", self.data, "-t", str(PATIENCE), *arguments)

    def _major(self) -> int:
        try:
            return int((self.data / "PG_VERSION").read_text())
        except FileNotFoundError:
            raise ItemCFError(f"{self.data} is no PostgreSQL's folder. Set ITEMCF_HOME to another one.") from None
