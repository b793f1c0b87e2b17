"""From the extractor's reply to a graph of claims, each of which is a span of the rationale."""

import re
from collections.abc import Iterable

import networkx as nx

from decert.auditing.extraction import COMPARISONS, MOST_CLAIMS, Extracted, Extraction
from decert.auditing.prose import Prose, Span, find_quote
from decert.certificate.form import Argument, Claim, Side, Winner
from decert.certificate.parser import Invalid
from decert.certificate.policy import Policy, name_key

_SUBJECT = re.compile(r"(?:[\w ]{1,20}, )?(?:[Tt]he )?Response ([AB])\b")
_ONLY_A_VERDICT = re.compile(r" is (the )?better( one| response| answer)?( overall)?\W*")
_REASON = re.compile(r"\b(because|since|due to|given|as it)\b", re.I)


def argument_of(extraction: Extraction, prose: Prose, policy: Policy, verdict: Winner | None) -> Argument | Invalid:
    """A claim that is not in the rationale is dropped, and one that is there twice is merged."""
    numbered = dict(enumerate(extraction.claims, start=1))
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(numbered)
    graph.add_edges_from(
        (parent, number)
        for number, each in numbered.items()
        for parent in each.parents
        if parent in numbered and parent != number
    )
    claims: dict[int, Claim] = {}
    firsts: dict[object, int] = {}
    if not nx.is_directed_acyclic_graph(graph):
        return Invalid(reason="its claims rest on each other in a cycle")
    read = 0
    for number, each in numbered.items():
        span = find_quote(each.quote, prose.text, after=read)
        read = span[0] + 1 if span else read
        if not (claim := span and _claim(each, span, prose, policy)):
            _bypass(graph, number, graph.predecessors(number))
        elif (first := firsts.setdefault(_gist(claim), number)) == number:
            claims[number] = claim
        else:
            _link(graph, [(parent, first) for parent in graph.predecessors(number)])
            _bypass(graph, number, [first])
    if len(policy.criteria) == 1:
        _conclude(graph, claims, next(iter(policy.criteria)), verdict)
    places = {number: place for place, number in enumerate(claims, start=1)}
    parents = {number: tuple(sorted(places[parent] for parent in graph.predecessors(number))) for number in claims}
    return Argument(
        tuple(claim.model_copy(update={"parents": parents[number]}) for number, claim in claims.items()), verdict
    )


def _claim(each: Extracted, span: Span, prose: Prose, policy: Policy) -> Claim:
    each = _as_its_words_show(each, prose.text[slice(*span)])
    favors, cited = _side(each.favors), find_quote(each.cites, prose.text)
    is_comparison = each.type == "equal" or (each.type in COMPARISONS and favors is not None)
    return Claim(
        criterion=policy.criterion_named(each.criterion or "") or next(iter(policy.criteria)),
        text=prose.text[slice(*span)],
        side=None if is_comparison else _side(each.about),
        winner=(favors if each.type == "better" else "tie") if is_comparison else None,
        bound=("at_least" if favors == "A" else "at_most") if is_comparison and each.type == "no worse" else None,
        kind="comparison" if is_comparison else "fact" if each.type == "fact" else "inference",
        evidence=prose.text[slice(*cited)] if cited else None,
        favors=None if each.type == "equal" else favors,
        span=prose.in_the_original(span),
    )


def _as_its_words_show(each: Extracted, quote: str) -> Extracted:
    """Held against the wrong response, a true claim would be found false. So might a verdict, taken for a fact."""
    if not (named := _SUBJECT.match(quote)):
        return each
    if _ONLY_A_VERDICT.fullmatch(quote, named.end()):
        return each.model_copy(update={"type": "better", "favors": named[1]})
    return each if each.about == "both" else each.model_copy(update={"about": named[1]})


def _conclude(graph: "nx.DiGraph[int]", claims: dict[int, Claim], criterion: str, verdict: Winner | None) -> None:
    """Under one criterion, the verdict is the conclusion on it, and the whole rationale is offered as its grounds. Any
    other comparison is a step toward it, or a point that was outweighed."""
    comparisons = [number for number, claim in claims.items() if claim.winner]
    last = max(comparisons, key=lambda number: (claims[number].winner == verdict, number), default=None)
    for number in (number for number, claim in claims.items() if claim.winner and number != last):
        kind = "inference" if graph.in_degree(number) else "fact"
        claims[number] = claims[number].model_copy(update={"winner": None, "bound": None, "kind": kind})
    if last is None and claims and verdict:
        said = "The two are equally good." if verdict == "tie" else f"Response {verdict} is the better one."
        claims[last := MOST_CLAIMS + 1] = Claim(criterion=criterion, text=said, winner=verdict, kind="comparison")
        graph.add_node(last)
    if last is not None:
        later = {last, *nx.descendants(graph, last)}
        graph.add_edges_from(
            [(number, last) for number in claims if number not in later and not set(graph.successors(number)) - later]
        )
        if len(claims) == 1 and not (claims[last].evidence or _REASON.search(claims[last].text)):
            claims.clear()  # a verdict is no reason for itself


def _bypass(graph: "nx.DiGraph[int]", number: int, heirs: Iterable[int]) -> None:
    """What rested on it now rests on its heirs."""
    _link(graph, [(heir, child) for heir in list(heirs) for child in graph.successors(number)])
    graph.remove_node(number)


def _link(graph: "nx.DiGraph[int]", edges: Iterable[tuple[int, int]]) -> None:
    """Merging must not make a cycle that the rationale lacks."""
    for parent, child in edges:
        if not nx.has_path(graph, child, parent):
            graph.add_edge(parent, child)


def _gist(claim: Claim) -> object:
    return name_key(claim.text.strip(".")), claim.criterion, claim.side, claim.winner, claim.bound


def _side(word: str) -> Side | None:
    return "A" if word == "A" else "B" if word == "B" else None
