"""The data of a run: what it may train on, and what it is tested on."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic_core import to_json

from decert.config.settings import Config
from decert.data.downloads import TEST_SPLITS, pair_set_named
from decert.data.holdout import check_holdout, held_out, pairs_to_hold, survey
from decert.data.reader import Row, read_rows
from decert.data.source import Data, rereadable, source_name
from decert.evaluation.judges.cases import checklist_of, docketed
from decert.folders.files import writing
from decert.records import digest


@dataclass(frozen=True)
class Split:
    """`held_out` has the keys of the test's prompts. With no `test`, they are rows of `data`."""

    data: Data
    split: str | None
    held_out: frozenset[str]
    test: Data | None
    test_limit: int | None
    fingerprint: str
    test_fingerprint: str

    def test_data(self, file: Path, config: Config) -> Data:
        if self.test is not None:
            return self.test
        with writing(file) as draft:
            for row in self._test_rows(config):
                pair = row.pool.model_dump(exclude={"judgments"}, exclude_defaults=True)
                draft.add(to_json({**pair, "checklist": checklist_of(row)}, exclude_none=True).decode())
        return file

    def has_checklists(self, config: Config) -> bool:
        return any(map(checklist_of, self._test_rows(config)))

    def _test_rows(self, config: Config) -> Iterator[Row]:
        if self.test is not None:
            return _all_test_rows(self.test, config)
        return (row for row in read_rows(self.data, self.split, config.data) if row.pool.prompt_key() in self.held_out)


def split_of(
    data: Data, split: str | None, test: Data | None, holdout: float | None, limit: int | None, config: Config
) -> Split:
    check_holdout(holdout)
    data, name = rereadable(data), pair_set_named(data)
    found = survey(read_rows(data, split, config.data))
    if test is None and name in TEST_SPLITS and split != TEST_SPLITS[name]:
        test = data
    if test is None:
        wanted = pairs_to_hold(holdout, sum(found.units.values()), limit)
        keys = held_out(found, wanted, config.seed, source_name(data))
        return Split(data, split, keys, None, None, digest(found.fingerprint, sorted(keys)), "")
    test = rereadable(test)
    with docketed(test, config, [config], [], split=None, limit=None, keep_overlap=False):
        tested = survey(_all_test_rows(test, config))
    keys, pairs = tested.prompts & found.prompts, sum(tested.units.values())
    test_limit = None if holdout is None else pairs_to_hold(holdout, pairs, None)
    fingerprints = digest(found.fingerprint, sorted(keys)), digest(tested.fingerprint, test_limit)
    return Split(data, split, keys, test, test_limit, *fingerprints)


def _all_test_rows(test: Data, config: Config) -> Iterator[Row]:
    return read_rows(test, TEST_SPLITS.get(pair_set_named(test) or ""), config.data)
