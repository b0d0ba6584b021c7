"""What a server holds through one unbroken life, and whether that is flat."""
import os
import statistics
import threading
import time
from contextlib import suppress
from pathlib import Path

from servers import MEMORY_MB

PERIODS = 6
# Memory levels off after about 200 events. A shorter life may not be that far, so it may grow by the whole budget.
WARM_SECONDS = 600
# The engine keeps its table files open, up to so many. Their number follows compaction.
MOST_OPEN_TABLES = 512


def open_files(process):
    targets = []
    for link in (process / "fd").iterdir():
        with suppress(FileNotFoundError):
            targets.append(os.readlink(link))
    return targets


class Gauges:
    def __init__(self, server):
        self.server, self.pid = server, server.process.pid
        self.samples, self.began, self.is_over = [], time.monotonic(), threading.Event()
        self.thread = threading.Thread(target=self.watch, daemon=True)
        self.thread.start()

    def watch(self):
        process = Path(f"/proc/{self.pid}")
        while not self.is_over.wait(0.2):
            status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
            files = open_files(process)
            # One that is open though it has been removed ends in "(deleted)", and counts among the others.
            tables = sum(it.endswith(".table") for it in files)
            self.samples.append({
                # The program's own pages are left out: they come and go with the page cache.
                "memory, MB": int(status["RssAnon"].split()[0]) / 1024,
                "open tables": tables,
                "other descriptors": len(files) - tables,
                "threads": int(status["Threads"]),
                "disk, MB": self.server.disk.used_mb(),
            })

    def stop(self):
        self.is_over.set()
        self.thread.join()
        self.seconds = time.monotonic() - self.began
        assert self.server.process.pid == self.pid, f"the {self.server.name} was restarted while it was measured"

    def by_period(self, gauge):
        values = [it[gauge] for it in self.samples]
        return [values[len(values) * it // PERIODS:len(values) * (it + 1) // PERIODS] for it in range(PERIODS)]

    def print(self):
        print(f"The {self.server.name}'s last {self.seconds:.0f} s, in {PERIODS} periods: median (most)")
        for gauge in self.samples[0]:
            print(f"  {gauge:18}" + "".join(f"{f'{statistics.median(it):.0f} ({max(it):.0f})':>12}" for it in self.by_period(gauge)))

    def assert_flat(self):
        """Two periods warm up. The third is the mark for the last two."""
        allowances = {"memory, MB": MEMORY_MB / (4 if self.seconds >= WARM_SECONDS else 1), "other descriptors": 8, "threads": 6}
        most = max(it["open tables"] for it in self.samples)
        assert most <= MOST_OPEN_TABLES, f"the {self.server.name} had {most} tables open"
        for gauge, allowance in allowances.items():
            periods = self.by_period(gauge)
            early, late = statistics.median(periods[2]), statistics.median(periods[-2] + periods[-1])
            assert late <= early + allowance, f"the {self.server.name}'s {gauge}: grew from {early:.0f} to {late:.0f}"
