"""`decert init`: write a commented config."""

from importlib.resources import files
from os import PathLike
from pathlib import Path
from string import Template
from textwrap import indent

from decert.config.loading import DEFAULT_FILE, preset_text
from decert.errors import InputError
from decert.records import located


def init(out: str | PathLike[str] = DEFAULT_FILE, *, preset: str | None = None) -> Path:
    """Writes a config that starts from `preset`. An existing file is never replaced."""
    with located("--preset"):
        settings = preset_text(preset or "openai")
    # Naming a preset lets roles mix the user's server with OpenAI, so that line is left for the user to choose.
    text = Template(files("decert.config").joinpath("template.yaml").read_text(encoding="utf-8")).substitute(
        preset=f"preset: {preset}" if preset else "# preset: openai", settings=indent(settings.rstrip(), "# ")
    )
    path = Path(out).expanduser()
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return path
