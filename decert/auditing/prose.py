"""A rationale under our names for the responses, and the way back to its own words."""

import re
from bisect import bisect_right
from collections.abc import Sequence

Span = tuple[int, int]

_NOUNS = "Response|Assistant|Output|Answer|Model|Option|Candidate"
# "answer a question" names no response, and neither does "the answer 2".
_USUAL_NAMES = tuple(
    rf"\b(?:(?i:{_NOUNS})[ _]?(?:\((?i:{letter}|{digit})\)|{letter}\b)"
    rf"|(?:{_NOUNS}|response|assistant)[ _]?#?{digit}\b(?![.,]\d))"
    for letter, digit in (("A", 1), ("B", 2))
)
_WORD = re.compile(r"[^\W_]+")
_SENTENCE_END = re.compile(r"[.!?](?=\s)|[。\n]")
_VERDICT_MARK = re.compile(r"</?answer>|\[\[.{1,8}?\]\]", re.I)
_LONGEST_SENTENCE = 500


class Prose:
    """`names` are what it calls the two responses. Without them, the usual ones are recognised."""

    def __init__(self, original: str, names: Sequence[str] | None = None) -> None:
        own = [rf"(?<!\w){re.escape(name)}(?!\w)" for name in names or ()]
        own = [name if len(plain) == 1 else f"(?i:{name})" for name, plain in zip(own, names or (), strict=True)]
        first, second = own or _USUAL_NAMES
        # Of "GPT-4" and "GPT-4 Turbo", the longer must be tried first.
        pattern = "|".join(sorted((f"(?P<A>{first})", f"(?P<B>{second})"), key=len, reverse=True))
        self._ends, self._shifts = [0], [0]

        def renamed(name: re.Match[str]) -> str:
            ours = f"Response {name.lastgroup}"
            self._ends.append(name.start() - self._shifts[-1] + len(ours))
            self._shifts.append(name.end() - self._ends[-1])
            return ours

        self.text = re.sub(pattern, renamed, original)

    @property
    def has_words(self) -> bool:
        return len("".join(_WORD.findall(_VERDICT_MARK.sub("", self.text)))) > len("tie")

    def in_the_original(self, span: Span) -> Span:
        start, end = (place + self._shifts[bisect_right(self._ends, place) - 1] for place in span)
        return start, end


def find_quote(quote: str, text: str) -> Span | None:
    """Its words in their order, whatever the letter case and the marks between them."""
    if not (words := _WORD.findall(quote)):
        return None
    if (start := text.find(quote := quote.strip())) >= 0:
        return start, start + len(quote)
    found = re.search(r"(?<![^\W_])" + r"[\W_]+".join(map(re.escape, words)) + r"(?![^\W_])", text, re.I)
    return found.span() if found else None


def sentence_at(span: Span, text: str) -> str:
    start, end = max(0, span[0] - _LONGEST_SENTENCE), span[1] + _LONGEST_SENTENCE
    before = [mark.end() for mark in _SENTENCE_END.finditer(text, start, span[0])]
    after = _SENTENCE_END.search(text, max(span[0], span[1] - 1), end)
    return text[before[-1] if before else start : after.end() if after else end].strip()
