"""Whatever ends a build, the next one gives the same files and pays for nothing that was stored."""

import os
import random
import resource
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

import decert
from decert.errors import DecertError
from decert.folders.files import Draft
from tests.helpers import data_files, labelled, pair, write_lines
from tests.processes import build_quietly, killed_when, process_for

PAIRS = [pair(number) for number in range(40)]


def stored(run):
    with closing(sqlite3.connect(run / "calls.sqlite")) as store:
        assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return sorted(store.execute("SELECT key, sample, text FROM replies"))


def outcome(run):
    return data_files(run), stored(run), sorted(path.name for path in run.iterdir())


@pytest.fixture
def clean(tmp_path, server, configure):
    decert.build(PAIRS, tmp_path / "clean", configure())
    return outcome(tmp_path / "clean")


def test_killed_at_20_random_points_a_run_resumes_and_repeats_no_stored_call(clean, run, server, configure):
    chance, needed, config = random.Random(0), len(server.calls), configure({"concurrency": 3})
    server.calls.clear()

    def arm(kill):
        at, delay = len(server.calls) + chance.randint(1, 6), chance.uniform(0, 0.015)
        server.answer = lambda call: threading.Timer(delay, kill).start() if len(server.calls) == at else None

    assert all(killed_when(arm, PAIRS, run, config) for _ in range(20))
    server.answer = lambda call: None
    assert decert.build(PAIRS, run, config).complete
    assert outcome(run) == clean
    assert len(server.calls) <= needed + 20 * 3  # only a call in flight is lost


def die_while_publishing(files, *arguments):
    publish, published = Draft.publish, []

    def dying(draft):
        publish(draft)
        published.append(draft)
        if len(published) == files:
            os.kill(os.getpid(), signal.SIGKILL)

    Draft.publish = dying
    build_quietly(*arguments)


@pytest.mark.parametrize("files", [1, 4])
def test_killed_between_two_of_its_files_a_run_resumes(files, clean, run, configure):
    (process := process_for(die_while_publishing, files, PAIRS, run, configure())).start()
    process.join()
    assert (process.exitcode, decert.build(PAIRS, run, configure()).usage) == (-9, {})
    assert outcome(run) == clean


def build_with_little_room(most_bytes, report, *arguments):
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    try:
        build_quietly(*arguments)
    except DecertError as error:
        report.write_text(str(error))


@pytest.mark.parametrize(("most_bytes", "what"), [(2_000, "too large"), (150_000, "calls.sqlite: cannot be written")])
def test_a_full_disk_stops_the_build_and_damages_nothing(most_bytes, what, clean, tmp_path, run, configure):
    decert.build(PAIRS[:2], run, configure())
    before, report = data_files(run), tmp_path / "report"
    (process := process_for(build_with_little_room, most_bytes, report, PAIRS, run, configure())).start()
    process.join()
    assert what in report.read_text() and "room" in report.read_text()
    assert data_files(run) == before and not list(run.glob("*.partial"))
    decert.build(PAIRS, run, configure())
    assert outcome(run) == clean


def test_a_disk_that_fills_while_the_files_are_written_leaves_the_old_ones(tmp_path, run, configure):
    decert.build([labelled()], run)
    before, report = outcome(run), tmp_path / "report"
    rows = [labelled(number) for number in range(40)]
    decert.build(rows, tmp_path / "whole")
    most_bytes = max(map(len, data_files(tmp_path / "whole").values())) - 1
    (process := process_for(build_with_little_room, most_bytes, report, rows, run, configure())).start()
    process.join()
    assert report.read_text().startswith(f"{run}: File too large") and outcome(run) == before


def test_a_second_process_is_turned_away_and_disturbs_nothing(clean, run, server, configure):
    under_way, go_on = threading.Event(), threading.Event()
    server.answer = lambda call: under_way.set() or (go_on.wait(60) and None)
    (first := process_for(build_quietly, PAIRS, run, configure())).start()
    assert under_way.wait(60)
    for second in (decert.build, decert.estimate):
        with pytest.raises(decert.InputError, match="another decert process"):
            second(PAIRS, run, configure())
    go_on.set()
    first.join()
    assert (first.exitcode, outcome(run)) == (0, clean)


def test_ctrl_c_does_not_wait_for_calls_and_leaves_no_traceback(clean, tmp_path, run, server, configure):
    server.calls.clear()
    stuck, never = threading.Event(), threading.Event()
    server.answer = lambda call: (stuck.set() or (never.wait(120) and None)) if len(server.calls) > 30 else None
    settings = ["model=hosted_vllm/small", f"api_base={server.url}", "judges.0.samples=4"]
    command = ["build", write_lines(tmp_path / "rows.jsonl", PAIRS), "-o", run, *(f"--set={each}" for each in settings)]
    # A shell starts background jobs with SIGINT ignored, and a child inherits that unless there is a handler.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen([sys.executable, "-m", "decert.workflows.cli", *command], stderr=subprocess.PIPE)
    signal.signal(signal.SIGINT, inherited)
    try:
        assert stuck.wait(90)
        process.send_signal(signal.SIGINT)
        said = process.communicate(timeout=60)[1].decode().splitlines()
    finally:
        process.kill()
    never.set()
    assert (process.returncode, said[1:]) == (130, ["Stopped. Run the same command again to resume."])
    assert not list(run.glob("*.partial"))
    decert.build(PAIRS, run, configure())
    assert outcome(run) == clean
