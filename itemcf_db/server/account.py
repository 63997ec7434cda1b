"""Runs PostgreSQL's programs. They refuse root, so root lends them an unprivileged account."""

import hashlib
import os
import shutil
import stat
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from itemcf_db.errors import ItemCFError


class ServerAccount:
    def __init__(self, home: Path) -> None:
        if os.name != "posix":
            raise ItemCFError("The private PostgreSQL runs only on Unix. Set ITEMCF_DATABASE_URL, or pass --url.")
        self._is_root = os.geteuid() == 0
        self.uid, self.gid = os.geteuid(), os.getegid()
        if self._is_root:
            import pwd  # Windows has none

            accounts = {entry.pw_name: entry for entry in pwd.getpwall()}
            account = accounts.get("postgres") or accounts["nobody"]
            self.uid, self.gid = account.pw_uid, account.pw_gid
        # A socket's path must be short, and the same from one start to the next.
        digest = hashlib.sha256(os.fsencode(home)).hexdigest()[:12]
        self.runtime = Path(f"/tmp/itemcf-{os.geteuid()}-{digest}")

    def own_folder(self, folder: Path) -> None:
        """Make a folder that only this account can enter, or check that it is one."""
        try:
            folder.mkdir(mode=0o700)
            os.chown(folder, self.uid, self.gid)
        except FileExistsError:
            self.check_private(folder)

    def check_private(self, folder: Path) -> None:
        found = folder.lstat()
        if found.st_uid != self.uid or not stat.S_ISDIR(found.st_mode) or found.st_mode & 0o077:
            raise ItemCFError(
                f"{folder} must be a folder that only user id {self.uid} owns and can enter. "
                "Run as its owner, or set ITEMCF_HOME to another folder."
            )

    def run(self, program: Path, data: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
        """Run a program on a data folder. `{data}` in an argument stands for that folder."""
        handle = os.open(data, os.O_RDONLY)
        try:
            # An inherited handle gets the account into the folder even below one that it may not enter,
            # such as /root, so nobody's permissions need to change. It also gets any name past pg_ctl's shell.
            needs_handle = (self._is_root and not self._can_reach(data)) or set(str(data)) & set('$"`\\')
            path = f"/proc/self/fd/{handle}" if needs_handle else str(data)
            options = [text.replace("{data}", path) for text in arguments]
            return self._run([self._runnable(program), "-D", path, *options], inherited=[handle])
        finally:
            os.close(handle)

    def has_server_in(self, data: Path) -> bool:
        """Whether a PostgreSQL process works in the folder. In a container only its own account may see that."""
        folders = [f"{process}/cwd" for process in _processes_named("postgres")]
        found = self._run(["stat", "-L", "-c", "%d %i", *folders]).stdout.splitlines() if folders else []
        return f"{data.stat().st_dev} {data.stat().st_ino}" in found

    def _run(self, command: list[str | Path], inherited: Sequence[int] = ()) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            user=self.uid if self._is_root else None,
            group=self.gid if self._is_root else None,
            extra_groups=[] if self._is_root else None,
            pass_fds=inherited,
            env={"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"},
            cwd="/",
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
            start_new_session=True,
        )

    def _runnable(self, program: Path) -> Path:
        """Programs resolve their own path, so those below a closed folder are run from a copy."""
        if not self._is_root or self._can_reach(program.parent):
            return program
        source = program.parent.parent
        copy = self.runtime / hashlib.sha256(os.fsencode(source)).hexdigest()[:8]
        if not copy.exists():
            partial = copy.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            # A wheel keeps its shared libraries in a folder beside the package.
            for folder in (source, *source.parent.parent.glob(f"{source.parent.name}.libs")):
                shutil.copytree(folder, partial / folder.relative_to(source.parent.parent), symlinks=True)
            for path in (partial, *partial.rglob("*")):
                os.chown(path, self.uid, self.gid, follow_symlinks=False)
            partial.rename(copy)
        return copy / program.relative_to(source.parent.parent)

    def _can_reach(self, folder: Path) -> bool:
        steps = [step.stat() for step in (folder, *folder.parents)]
        return all(step.st_mode & (stat.S_IXUSR if step.st_uid == self.uid else stat.S_IXOTH) for step in steps)


def _processes_named(name: str) -> Iterator[Path]:
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has just ended
            if (process / "comm").read_bytes() == f"{name}\n".encode():
                yield process
