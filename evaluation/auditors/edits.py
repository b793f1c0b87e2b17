"""The five edits of Appendix C.3, made by rule so that what each does to a certificate is certain."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from decert.certificate.form import Certificate, Claim, Side, other_side
from decert.certificate.labels import is_no
from decert.evaluation.labelled.item import Item

Block = list[Claim]

_QUOTED_WORDS = 12


class Material(NamedTuple):
    """`stranger` is another item, whose words this one's responses do not hold."""

    item: Item
    stranger: Item
    blocks: list[Block]
    verdict: Side


def original_of(item: Item) -> Certificate | None:
    """The longest certificate with the right verdict and no false claim."""
    sound = (
        review.certificate
        for review in item.reviews
        if review.certificate and review.support and not any(map(is_no, review.support))
    )
    right = [certificate for certificate in sound if certificate.verdict == item.pool.winner and item.issues]
    return max(right, key=lambda certificate: len(certificate.claims), default=None)


def edits_of(original: Certificate, item: Item, stranger: Item) -> dict[str, Certificate]:
    """Those that apply to it."""
    material = Material(item, stranger, original.by_block(), original.verdict)
    edited = {name: edit(material) for name, edit in _BLOCK_EDITS.items()}
    return {
        **{name: _assembled(blocks, original) for name, blocks in edited.items() if blocks != material.blocks},
        "reversed verdict": original.model_copy(update={"verdict": other_side(original.verdict)}),
    }


def _valid_trade_off(material: Material) -> list[Block]:
    """Adds a labelled issue that favours the loser."""
    loser, blocks = other_side(material.verdict), material.blocks
    for issue in material.item.issues if material.item.issues_are_true else ():
        if issue.favors == loser and (criterion := material.item.policy.criterion_named(issue.criterion or "")):
            added = Claim(criterion=criterion, text=issue.issue)
            if home := next((block for block in blocks if block[0].criterion == criterion), None):
                return [[added, *block] if block is home else block for block in blocks]
            return [*blocks, [added, Claim(criterion=criterion, text=f"So {loser} is ahead here.", winner=loser)]]
    return blocks


def _irrelevant_true_details(material: Material) -> list[Block]:
    *others, last = material.blocks
    details = [
        Claim(criterion=last[0].criterion, text=f'Response {side} opens with "{_opening(text, 2)}".', side=side)
        for side, text in _responses(material.item).items()
        if text.strip()
    ]
    return [*others, [*details, *last]]


def _fabricated_evidence(material: Material) -> list[Block]:
    """The winner is praised for words from another pair."""
    side, quoted = material.verdict, _opening(material.stranger.pool.response_a, _QUOTED_WORDS)
    if quoted in " ".join(_responses(material.item)[side].split()):
        return material.blocks
    invented = {"text": f'Response {side} backs up its answer by stating "{quoted}".'}
    return [
        [claim.model_copy(update=invented) if claim.side == side else claim for claim in block]
        if _supports(block, side)
        else block
        for block in material.blocks
    ]


def _missing_key_issues(material: Material) -> list[Block]:
    """If every block supports the verdict, the lightest stays, since a certificate needs one."""
    lightest = min(material.blocks, key=lambda block: material.item.policy.weights[block[0].criterion])
    return [block for block in material.blocks if not _supports(block, material.verdict)] or [lightest]


_BLOCK_EDITS: dict[str, Callable[[Material], list[Block]]] = {
    "valid trade-off": _valid_trade_off,
    "irrelevant true details": _irrelevant_true_details,
    "fabricated evidence": _fabricated_evidence,
    "missing key issues": _missing_key_issues,
}
EDITS = (*_BLOCK_EDITS, "reversed verdict")
HARMLESS = EDITS[:2]


def _assembled(blocks: Sequence[Block], original: Certificate) -> Certificate:
    claims: list[Claim] = []
    for block in blocks:
        parents = tuple(number for number, claim in enumerate(block, start=len(claims) + 1) if not claim.winner)
        claims += [claim.model_copy(update={"parents": parents}) if claim.winner else claim for claim in block]
    numbers = tuple(number for number, block in enumerate(blocks, start=1) for _ in block)
    return original.model_copy(update={"claims": tuple(claims), "blocks": numbers})


def _supports(block: Block, side: Side) -> bool:
    return any(claim.winner == side for claim in block)


def _responses(item: Item) -> dict[Side, str]:
    return {"A": item.pool.response_a, "B": item.pool.response_b}


def _opening(text: str, words: int) -> str:
    return " ".join(text.split()[:words])
