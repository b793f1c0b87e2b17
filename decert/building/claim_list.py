"""The claims of one or more certificates as one numbered list, and the way back from its labels to each."""

from collections.abc import Mapping, Sequence

from decert.certificate.form import Certificate, Claim
from decert.certificate.labels import Match, Support


class ClaimList:
    """Certificates with the same claims are listed once, and so get the same labels."""

    def __init__(self, certificates: Mapping[int, Certificate]) -> None:
        self.claims: list[Claim] = []
        self._spans: dict[int, range] = {}
        starts: dict[tuple[Claim, ...], int] = {}
        for index, certificate in certificates.items():
            start = starts.setdefault(certificate.claims, len(self.claims))
            if start == len(self.claims):
                self.claims += (_moved(claim, start) for claim in certificate.claims)
            self._spans[index] = range(start, start + len(certificate.claims))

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
