"""A small process beside each server. It stops the server when nobody uses it, or when its folder is gone."""

import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from careflow.cypher.server import access, java, processes, questions, running
from careflow.cypher.server.home import Home
from careflow.errors import DatabaseError
from careflow.lean import without_frames
from careflow.progress import silent

_LOOKS = 10  # the server stops after this many looks in a row, over the idle time, have found no use
_OWN_QUERIES = 2  # in each look
_TICK_SECONDS = 1.0
_TYPICAL_USE_SECONDS = 60  # by now the server has loaded the classes that real work needs


class Keeper:
    def __init__(self, home: Home, identity: str, server: psutil.Process, idle_seconds: float) -> None:
        self.home, self.identity, self.server = home, identity, server
        self.folder = home.path.parent
        self.between_looks = idle_seconds / _LOOKS
        self.last_use = 0
        self.serial = 0

    def keep(self) -> None:
        quiet = 0
        while self._pause(self.between_looks):
            running.kill_if_failed(self.home)
            quiet = 0 if self._used_by_us() | self._used_by_others() else quiet + 1
            if quiet >= _LOOKS:
                quiet = 0
                self._stop_unless_in_use()

    def _pause(self, seconds: float) -> bool:
        """Returns whether there is still a server to keep."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and processes.is_alive(self.server):
            time.sleep(min(left, _TICK_SECONDS))
            if self.home.identity() != self.identity:
                # An orderly stop would write to the old path, where another store may now be.
                processes.kill(self.server)
            elif time.time() - self.server.create_time() > _TYPICAL_USE_SECONDS:
                self.archive_classes()
        return processes.is_alive(self.server)

    def _used_by_us(self) -> bool:
        before, self.last_use = self.last_use, access.last_use(self.folder)
        return self.last_use != before

    def _used_by_others(self) -> bool:
        """Whether any client has a transaction open, or has run one since the last look."""
        with suppress(DatabaseError, OSError):
            if (run := self.home.last_run()) and run.ready:
                activity = questions.ask(self.home.address(run), "activity")
                before, self.serial = self.serial, activity["serial"]
                return activity["open"] > 1 or self.serial > before + _OWN_QUERIES
        return False

    def _stop_unless_in_use(self) -> None:
        with suppress(access.BusyError), access.alone(self.folder, silent, patience=0):
            if not self._used_by_us():
                running.stop(self.home)

    def archive_classes(self) -> None:
        run = self.home.last_run()
        if not (run and run.ready and run.pid == self.server.pid):  # an unfinished start has listed too few classes
            return
        for listing in list(self.home.path.glob("*.classes")):
            with suppress(OSError):
                java.build_archive(listing.stem, listing.read_text(encoding="utf-8"))
                listing.unlink()


def main(path: str, identity: str, pid: str, idle_seconds: str) -> None:
    home = Home(Path(path))
    if server := processes.find(int(pid), home.mark):
        keeper = Keeper(home, identity, server, float(idle_seconds))
        keeper.keep()
        keeper.archive_classes()


if __name__ == "__main__":
    with without_frames():
        main(*sys.argv[1:])
