"""Trains in processes of their own, one for each GPU. When they end, all their memory is free again."""

import os
import socket
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from decert.children import child
from decert.errors import DecertError, InputError
from decert.training.job import Job

_POLL_SECONDS = 0.2


def launch(job: Job, processes: int) -> None:
    with TemporaryDirectory() as folder, ExitStack() as stack:
        (file := Path(folder) / "job.json").write_text(job.model_dump_json(), encoding="utf-8")
        # -P keeps the user's own folders, such as a `datasets/`, from shadowing packages.
        command = [sys.executable, "-P", "-m", "decert.training.worker", str(file)]
        workers = [stack.enter_context(child(command, variables)) for variables in _places(processes)]
        while not any(statuses := [worker.poll() for worker in workers]):
            if None not in statuses:
                return
            time.sleep(_POLL_SECONDS)
        status = next(filter(None, statuses))
        if said := sorted(Path(folder).glob("error-*")):
            kind = InputError if status == InputError.exit_status else DecertError
            raise kind(said[0].read_text(encoding="utf-8"))
        raise DecertError(f"Training ended with status {status}. Run the same command again to resume.")


def _places(processes: int) -> list[dict[str, str]]:
    if processes == 1:
        return [{}]
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    threads = os.environ.get("OMP_NUM_THREADS", max(1, (os.cpu_count() or 1) // processes))
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "OMP_NUM_THREADS": threads}
    shared |= {"WORLD_SIZE": processes, "LOCAL_WORLD_SIZE": processes}
    places = ({**shared, "RANK": rank, "LOCAL_RANK": rank} for rank in range(processes))
    return [{name: str(value) for name, value in place.items()} for place in places]
