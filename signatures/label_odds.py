"""Continuous support, from the odds that the verifier gave to each label."""

import math
import re
from bisect import bisect_right
from itertools import accumulate

from decert.calls import Reply, Token
from decert.certificate.labels import SUPPORT_VALUES

_LABEL = re.compile(f'"({"|".join(SUPPORT_VALUES)})"')
_PLACES = 4


def with_expected_support(reply: Reply) -> Reply:
    """Puts in each label's place its expected value. A reply whose tokens do not spell its labels stays as it is."""
    ends = list(accumulate(len(token.text) for token in reply.tokens))
    labels = list(_LABEL.finditer("".join(token.text for token in reply.tokens)))
    if [label[1] for label in labels] != _LABEL.findall(reply.text):
        return reply

    def expected(label: re.Match[str]) -> float:
        place = bisect_right(ends, label.start(1))
        token = reply.tokens[place]
        odds = _odds(token, lead=token.text[: label.start(1) - (ends[place] - len(token.text))])
        if not odds[label[1]]:
            return SUPPORT_VALUES[label[1]]
        return sum(SUPPORT_VALUES[word] * share for word, share in odds.items()) / sum(odds.values())

    values = map(expected, labels)
    return reply._replace(text=_LABEL.sub(lambda _: f"{next(values):.{_PLACES}f}", reply.text))


def _odds(token: Token, lead: str) -> dict[str, float]:
    """`lead` is what the token holds before the label's first letter, such as a quotation mark."""
    odds = dict.fromkeys(SUPPORT_VALUES, 0.0)
    for rival, logprob in token.rivals.items():
        if rival.startswith(lead) and (start := rival.removeprefix(lead).lower()):
            for word in odds:
                if f'{word}"'.startswith(start) or start.startswith(f'{word}"'):
                    odds[word] += math.exp(logprob)
    return odds
