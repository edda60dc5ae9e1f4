"""Pages and exports with 2,000 sequences, 110,000 frames and 50 entries, beside the same at DAVIS size.

    python -m benchmarks.full_size [--sequences 2000] [--runs 3]

The results are planted, not scored. A page's cost is the CPU time of the web process, on Postgres.
"""

import ctypes
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import click
import httpx2
import psutil

from benchmarks.figures import Figure, markdown_table, seconds
from maskboard.app.accounts.service import get_user
from maskboard.app.kit.derived import backlog
from maskboard.app.organizing.settings.apply import apply_file
from maskboard.app.teams.service import enrol
from maskboard.worker import deriving  # noqa: F401  (it registers the recipes)
from tests.support import crowd, full_size
from tests.support.deployment import Deployment
from tests.support.samples import PHASE, Samples
from tests.support.services import Postgres

FULL, DAVIS = (2000, 55), (30, 67)  # sequences, and frames in each
ENTRIES, KINDS = 50, 5  # making a result takes a second, so entries share them
VIEWS_AT_ONCE = 12
PAGE_BYTES = 300_000


@dataclass
class PlantedSite:
    deployment: Deployment
    reads: dict[str, tuple[httpx2.Client, str]]  # by name, who asks and for what
    rival: httpx2.Client

    def read(self, name: str) -> httpx2.Response:
        client, path = self.reads[name]
        return client.get(path, timeout=300).raise_for_status()

    @contextmanager
    def new_web_process(self) -> Iterator[psutil.Process]:
        web = self.deployment.serve("--no-worker")
        yield web
        web.kill()
        web.wait()

    def cost(self, web: psutil.Process, name: str) -> float:
        before = _cpu_seconds(web)
        self.read(name)
        return _cpu_seconds(web) - before

    def work_until_ready(self) -> float:
        """Make what the pages ask for, as a worker would, and return the CPU time that it took."""
        spent, worked = 0.0, True
        with self.deployment.backend() as backend, backend.session() as db:
            while worked:
                for name in self.reads:
                    self.read(name)
                before, worked = time.process_time(), False
                while backlog.make_next(db):
                    worked = True
                spent += time.process_time() - before
        return spent


def measure(runs: int, size: tuple[int, int] = FULL) -> list[Figure]:
    with Postgres() as postgres, _site(postgres, *size) as full, _site(postgres, *DAVIS) as davis:
        (*full_costs, full_work), (*davis_costs, davis_work) = _costs(full, runs), _costs(davis, runs)
        figures = []
        with full.new_web_process():
            for name in full.reads:
                pairs = [(ours[name], peer[name]) for ours, peer in zip(full_costs, davis_costs, strict=True)]
                ratios, length = [ours / peer for ours, peer in pairs], len(full.read(name).content)
                figures.append(
                    Figure(
                        f"{name}: before the worker, cold, warm",
                        ", ".join(f"{1000 * ours:.0f}" for ours, _ in pairs) + f" ms; {length / 1000:.0f} kB",
                        "DAVIS size: " + ", ".join(f"{1000 * peer:.0f}" for _, peer in pairs) + " ms",
                        ", ".join(f"{ratio:.1f}×" for ratio in ratios),
                        "at most 3×, under 300 kB",
                        max(ratios) <= 3 and length < PAGE_BYTES,
                    )
                )
        work = Figure(
            "A worker prepares all of those", f"{full_work:.0f} s", f"DAVIS size: {davis_work:.1f} s"
        )
        crowded = ("Leaderboard", "A team's result", "Analysis tab")
        return [*figures, work, *(figure for name in crowded for figure in _under_a_crowd(full, name, runs))]


def _costs(
    site: PlantedSite, runs: int
) -> tuple[dict[str, float], dict[str, float], dict[str, float], float]:
    """Time each read with nothing derived, in a new process and repeated, and then the worker's part."""
    with site.new_web_process() as web:
        unprepared = {name: site.cost(web, name) for name in site.reads}
        work = site.work_until_ready()
    with site.new_web_process() as web:
        cold = {name: site.cost(web, name) for name in site.reads}
        warm = {name: median(site.cost(web, name) for _ in range(3 * runs)) for name in site.reads}
        assert not any("data-pending" in site.read(name).text for name in site.reads)
    return unprepared, cold, warm, work


def _under_a_crowd(site: PlantedSite, name: str, runs: int) -> list[Figure]:
    """Twelve views at once, in a new process and then again and again, while another team polls."""

    def poll() -> float:
        return seconds(lambda: site.rival.get(f"{PHASE}/quota").raise_for_status())

    with site.new_web_process() as web, ThreadPoolExecutor(VIEWS_AT_ONCE) as pool:
        idle, busy = [poll() for _ in range(110)][10:], []
        before = peak = web.memory_info().rss
        for _ in range(3 * runs):
            views = [pool.submit(site.read, name) for _ in range(VIEWS_AT_ONCE)]
            while not all(view.done() for view in views):
                busy.append(poll())
                peak = max(peak, web.memory_info().rss)
            for view in views:
                view.result()
    growth, (p95, idle_p95) = (peak - before) / 1e6, (quantiles(times, n=20)[-1] for times in (busy, idle))
    return [
        Figure(
            f"{name}, 12 views at once: the web process",
            f"{peak / 1e6:.0f} MB",
            f"{before / 1e6:.0f} MB before",
            f"grows by {growth:.0f} MB",
            "under 150 MB",
            growth < 150,
        ),
        Figure(
            f"{name}, 12 views at once: a poll's p95",
            f"{1000 * p95:.0f} ms",
            f"idle: {1000 * idle_p95:.0f} ms",
            f"{p95 / idle_p95:.1f}×",
            "at most 3×",
            p95 <= 3 * idle_p95,
        ),
    ]


@contextmanager
def _site(postgres: Postgres, sequences: int, frames: int) -> Iterator[PlantedSite]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="maskboard-bench-")))
        deployment = stack.enter_context(Deployment(folder, database_url=postgres.create_database()))
        tokens = [*deployment.tokens("ours", "rival"), *deployment.tokens("organizer", admin=True)]
        file = Samples(folder).challenge_file(folder / "c.yaml", detail="frames", truth={"public": True})
        with deployment.backend() as backend, backend.session() as db:
            challenge = apply_file(db, file)
            phase = challenge.phases[0]
            teams = [enrol(db, None, challenge, name, [get_user(db, name)]).id for name in ("ours", "rival")]
            teams = [teams[0], *teams, *crowd.add_teams(db, phase, ENTRIES - 2)]
            full_size.plant_truth(db, phase, sequences, frames)
            own, earlier, *_ = (
                full_size.plant_results(db, phase, teams[kind::KINDS], full_size.made_up_result(phase, kind))[
                    0
                ]
                for kind in range(KINDS)
            )
        team, rival, organizer = (stack.enter_context(deployment.api(token)) for token in tokens)
        result, phase_url = f"{deployment.url}/submissions/{own}", deployment.url + PHASE
        reads = {
            "Overview": (team, f"{deployment.url}/challenges/davis"),
            "Upload page": (team, phase_url),
            "Leaderboard": (team, f"{phase_url}/leaderboard"),
            "Leaderboard, for an organizer": (organizer, f"{phase_url}/leaderboard"),
            "A team's history": (team, f"{phase_url}/submissions"),
            "A team's result": (team, result),
            "The same, sorted and searched": (team, f"{result}?objects_sort=-J-Mean&objects_find=video-0"),
            "One sequence": (team, f"{result}/sequences/video-0007"),
            "Comparison": (team, f"{result}/comparison?with={earlier}"),
            "Analysis tab": (organizer, f"{phase_url}/analysis"),
            "Truth page": (organizer, f"{phase_url}/truth"),
            "Dashboard": (organizer, f"{deployment.url}/challenges/davis/dashboard"),
            "leaderboard.csv": (team, f"{phase_url}/leaderboard.csv"),
            "submissions.csv": (organizer, f"{phase_url}/submissions.csv"),
            "site.zip": (organizer, f"{deployment.url}/challenges/davis/site.zip"),
        }
        yield PlantedSite(deployment, reads, rival)


def _cpu_seconds(process: psutil.Process) -> float:
    """A process's CPU time, to the nanosecond. psutil counts in hundredths of a second."""
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(process.pid, ctypes.byref(clock)):
        raise ProcessLookupError(process.pid)
    return time.clock_gettime(clock.value)


@click.command(help=__doc__)
@click.option("--sequences", default=FULL[0], show_default=True, type=click.IntRange(10))
@click.option("--runs", default=3, show_default=True, type=click.IntRange(1), help="Runs behind each median.")
def main(sequences: int, runs: int) -> None:
    click.echo(markdown_table(measure(runs, (sequences, FULL[1]))))


if __name__ == "__main__":
    main()
