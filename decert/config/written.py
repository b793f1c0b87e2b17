"""Settings as the user wrote them, in a YAML file and as overrides, and where each one stands."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import yaml

from decert.errors import ConfigError
from decert.records import FieldPath

_MAX_FILE_BYTES = 2**20
_MAX_SETTINGS = 20_000  # aliases can make a small file stand for millions
_BAD_VALUES = (AttributeError, KeyError, RecursionError, ValueError)  # PyYAML lets these through


class WrittenSettings:
    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        self._places: dict[tuple[str, ...], str] = {(): "the config"}

    def read_file(self, path: Path) -> None:
        self._places[()] = str(path)
        try:
            with path.open("rb") as file:
                content = file.read(_MAX_FILE_BYTES + 1)
            if len(content) > _MAX_FILE_BYTES:
                raise ConfigError(f"{path}: a config file is at most 1 MiB")
            if not content.strip():  # as a failed copy leaves it. Taking the defaults would send text to OpenAI.
                raise ConfigError(f"{path}: is empty")
            self._note_lines(yaml.compose(content, yaml.SafeLoader), (), path)
            values = yaml.safe_load(content)
        except OSError as error:
            raise ConfigError(f"{path}: {error.strerror}") from None
        except yaml.MarkedYAMLError as error:
            # Only the problem is shown, since the parser's excerpt might hold a key.
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise ConfigError(f"{path}, line {line}: not valid YAML ({error.problem})") from None
        except yaml.reader.ReaderError:
            raise ConfigError(f"{path}: not UTF-8 text. Save the file as UTF-8.") from None
        except _BAD_VALUES as error:
            raise ConfigError(f"{path}: not valid YAML ({error})") from None
        if not isinstance(values, dict | None):
            raise ConfigError(f"{path}, line 1: a config holds keys and values, such as `preset: openai`")
        self.values = values or {}
        self._anchor_programs(path.parent)

    def override(self, key: str, value: object, place: str) -> None:
        """`key` is dotted, as in `judges.0.samples`."""
        path = tuple(key.split("."))
        try:
            self.values = _replaced(self.values, path, deepcopy(value))
        except (IndexError, ValueError):
            raise ConfigError(f"{place}: {key} names no item of that list, whose numbers start at 0") from None
        self._places = {known: at for known, at in self._places.items() if known[: len(path)] != path}
        self._places[path] = place
        for length in range(1, len(path)):
            self._places.setdefault(path[:length], place)

    def holds(self, path: FieldPath) -> bool:
        return tuple(map(str, path)) in self._places

    def place_of(self, path: FieldPath) -> str:
        """Where this setting, or the nearest that holds it, was written."""
        while not self.holds(path):
            path = path[:-1]
        return self._places[tuple(map(str, path))]

    def _anchor_programs(self, folder: Path) -> None:
        """A program's path starts from the file that names it."""
        for path in (path for path in self._places if path[-1:] == ("program",) and path[0] != "policies"):
            written: Any = self.values
            for key in path:
                written = written[int(key)] if isinstance(written, list) else written.get(key, {})
            if isinstance(written, str):
                self.values = _replaced(self.values, path, str(folder / Path(written).expanduser()))

    def _note_lines(self, node: yaml.Node | None, path: tuple[str, ...], file: Path) -> None:
        children: list[tuple[str, yaml.Node, yaml.Node]] = []
        if isinstance(node, yaml.MappingNode):
            children = [(str(key.value), key, value) for key, value in node.value]
        elif isinstance(node, yaml.SequenceNode):
            children = [(str(index), item, item) for index, item in enumerate(node.value)]
        for name, marked, child in children:
            place = f"{file}, line {marked.start_mark.line + 1}"
            if (*path, name) in self._places:
                raise ConfigError(f"{place}: {'.'.join((*path, name))}: is set twice")
            if len(self._places) > _MAX_SETTINGS:
                raise ConfigError(f"{file}: a config holds at most {_MAX_SETTINGS:,} settings")
            self._places[(*path, name)] = place
            self._note_lines(child, (*path, name), file)


def parse_overrides(assignments: Sequence[str]) -> Mapping[str, object]:
    """Reads `key=value` words, each value as YAML."""
    overrides = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals or not key.strip():
            raise ConfigError(f"--set {key}: should be key=value, as in selection.delta=0.2")
        try:
            overrides[key.strip()] = yaml.safe_load(value)
        except (yaml.YAMLError, *_BAD_VALUES):
            raise ConfigError(f"--set {key}: the value is not valid YAML") from None
    return overrides


def _replaced(holder: Any, path: Sequence[str], value: object) -> Any:
    """A copy, since YAML aliases make several settings share one object."""
    if not path:
        return value
    if isinstance(holder, list):
        items = list(holder)
        items[int(path[0])] = _replaced(items[int(path[0])], path[1:], value)
        return items
    keys = holder if isinstance(holder, dict) else {}
    return {**keys, path[0]: _replaced(keys.get(path[0]), path[1:], value)}
