"""Validity along the claim graph."""

from collections.abc import Sequence
from functools import lru_cache

from decert.certificate.form import Claim
from decert.errors import InvalidJudgment


def chain_validity(claims: Sequence[Claim], local_validity: Sequence[float]) -> list[float]:
    """Eq. 6: a claim is as valid as the weakest of itself and its ancestors."""
    validity = list(local_validity)
    for number in _parents_first(tuple(claim.parents for claim in claims)):
        validity[number - 1] = min(validity[link - 1] for link in (number, *claims[number - 1].parents))
    return validity


@lru_cache(maxsize=256)  # certificates come in few shapes
def _parents_first(parents: tuple[tuple[int, ...], ...]) -> tuple[int, ...]:
    import networkx as nx  # it takes a third of a second, which reading rows can do without

    graph = nx.DiGraph([(parent, number) for number, links in enumerate(parents, start=1) for parent in links])
    try:
        return tuple(number for number in nx.topological_sort(graph) if parents[number - 1])
    except nx.NetworkXUnfeasible:
        raise InvalidJudgment("its claims rest on each other in a cycle") from None
