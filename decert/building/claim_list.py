"""The claims of one or more certificates as one numbered list, and the way back from its labels to each."""

from collections.abc import Mapping, Sequence

from decert.certificate.form import Claim
from decert.certificate.labels import Match, Support


class ClaimList:
    """Certificates with the same claims are listed once, and so get the same labels."""

    def __init__(self, certificates: Mapping[int, tuple[Claim, ...]]) -> None:
        self.claims: list[Claim] = []
        self._spans: dict[int, range] = {}
        starts: dict[tuple[Claim, ...], int] = {}
        for index, claims in certificates.items():
            start = starts.setdefault(claims, len(self.claims))
            if start == len(self.claims):
                self.claims += (_moved(claim, start) for claim in claims)
            self._spans[index] = range(start, start + len(claims))

    def with_grounds(self, place: int) -> list[Claim]:
        """The claim at this place from 0, after the claims that it rests on, as a list of their own."""
        claim = self.claims[place]
        grounds = [self.claims[parent - 1].model_copy(update={"parents": ()}) for parent in claim.parents]
        return [*grounds, claim.model_copy(update={"parents": tuple(range(1, len(grounds) + 1))})]

    def split_labels(self, labels: Sequence[Support]) -> dict[int, list[Support]]:
        return {index: list(labels[span.start : span.stop]) for index, span in self._spans.items()}

    def split_matches(self, matches: Sequence[Match]) -> dict[int, list[Match]]:
        return {
            index: [
                match.model_copy(update={"claim": match.claim - span.start})
                for match in matches
                if match.claim - 1 in span
            ]
            for index, span in self._spans.items()
        }


def _moved(claim: Claim, by: int) -> Claim:
    return claim.model_copy(update={"parents": tuple(parent + by for parent in claim.parents)}) if by else claim
