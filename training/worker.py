"""One process of a training that `launch` started."""

import sys
from pathlib import Path

from decert.errors import DecertError
from decert.training.job import Job
from decert.training.judge import train_judge
from decert.training.ranks import rank

if __name__ == "__main__":
    file = Path(sys.argv[1])
    try:
        train_judge(Job.model_validate_json(file.read_bytes()))
    except DecertError as error:
        file.with_name(f"error-{rank()}").write_text(str(error), encoding="utf-8")
        sys.exit(error.exit_status)
