"""Do the auditors' labels select the pair that the true labels select?"""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from decert.certificate.assessment import Assessment, assess
from decert.certificate.form import Certificate
from decert.certificate.labels import Match, Support
from decert.certificate.scores import PLACES
from decert.config.settings import Config
from decert.errors import InvalidJudgment
from decert.evaluation.labelled.item import Item
from decert.selection import Candidate, Preference, select

Labels = tuple[Sequence[Support] | None, Sequence[Match] | None]


def assessed(item: Item, certificate: Certificate, labels: Labels, config: Config) -> Assessment:
    support, matches = labels
    return assess(certificate, support, item.issues, matches, item.policy, config.scoring.aggregation, config.tau_loc)


def selects_alike(
    item: Item, support: Mapping[int, Sequence[Support]], matches: Mapping[int, Sequence[Match]], config: Config
) -> bool | None:
    """A judgment of the same true quality counts as the same choice. None if the pool offers no choice."""
    whole = {
        index: review.certificate
        for index, review in enumerate(item.reviews)
        if review.certificate and review.support is not None and review.matches is not None
    }

    def candidates(labels: Mapping[int, Labels]) -> list[Candidate]:
        found = []
        for index, certificate in whole.items():
            with suppress(InvalidJudgment):
                quality = round(assessed(item, certificate, labels[index], config).quality.high, PLACES)
                found.append(Candidate(certificate.render(), certificate.verdict == item.pool.winner, quality))
        return found

    true = candidates({index: (review.support, review.matches) for index, review in enumerate(item.reviews)})
    if len(true) < 2 or not any(candidate.is_right for candidate in true):
        return None
    qualities = {candidate.text: candidate.quality for candidate in true}

    def worth(pair: Preference | None) -> object:
        return pair and (pair.kind, qualities.get(pair.chosen.text), qualities.get(pair.rejected.text))

    said = candidates({index: (support[index], matches[index]) for index in whole})
    return worth(select(said, config.selection, config.seed).pair) == worth(
        select(true, config.selection, config.seed).pair
    )
