"""A rationale under our names for the responses, and the way back to its own words."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from decert.certificate.form import Winner

Span = tuple[int, int]

# In "Assistant A picks option B" only the first is a response, so the later nouns count only without the earlier.
# "answer a question" names no response, and neither does "the answer 2".
_USUAL_NAMES = [
    [
        rf"\b(?:(?i:{nouns})[ _]?(?:\((?i:{letter}|{digit})\)|{letter}\b)|(?:{numbered})[ _]?#?{digit}\b(?![.,]\d))"
        for letter, digit in (("A", 1), ("B", 2))
    ]
    for nouns, numbered in (
        ("response|assistant", "[Rr]esponse|[Aa]ssistant"),
        ("output|model|candidate", "Output|Model|Candidate"),
        ("answer|option", "Answer|Option"),
    )
]
_WORD = re.compile(r"[^\W_]+")
_SENTENCE_END = re.compile(r"[.!?](?=\s)|[。\n]")
_VERDICT_MARK = re.compile(r"</?answer>|\[\[.{1,8}?\]\]", re.I)
_LAST_MARK = re.compile(r"\[\[(.{1,8}?)\]\](?:</answer>)?\W*$")
_MARKS: dict[str, Winner] = {"a": "A", "a>b": "A", "b": "B", "b>a": "B", "c": "tie", "tie": "tie", "a=b": "tie"}
_LONGEST_SENTENCE = 500


class Prose:
    """`names` are what it calls the two responses. Without them, the usual ones are recognised."""

    def __init__(self, original: str, names: Sequence[str] | None = None) -> None:
        own = [rf"(?<!\w){re.escape(name)}(?!\w)" for name in names or ()] if list(names or ()) != ["A", "B"] else []
        first, second = own or next(
            (pair for pair in _USUAL_NAMES if re.search("|".join(pair), original)), _USUAL_NAMES[0]
        )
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

    @property
    def marked_verdict(self) -> Winner | None:
        """One that is all of the text, or ends it in double brackets."""
        found = _LAST_MARK.search(self.text[-40:])
        return _MARKS.get((found[1] if found else self.text[:40]).strip().lower().replace(">>", ">"))

    def in_the_original(self, span: Span) -> Span:
        start, end = (place + self._shifts[bisect_right(self._ends, place) - 1] for place in span)
        return start, end


def find_quote(quote: str, text: str, after: int = 0) -> Span | None:
    """Its words in their order, whatever the letter case and the marks between them. If it can be, `after` a place."""
    if after and (later := find_quote(quote, text[after:])):
        return later[0] + after, later[1] + after
    if not (words := _WORD.findall(quote)):
        return None
    if (start := text.find(quote := quote.lstrip(".,;: \n").rstrip())) >= 0:
        return start, start + len(quote)
    found = re.search(r"(?<![^\W_])" + r"[\W_]+".join(map(re.escape, words)) + r"(?![^\W_])", text, re.I)
    return found.span() if found else None


def sentence_at(span: Span, text: str) -> str:
    start, end = max(0, span[0] - _LONGEST_SENTENCE), span[1] + _LONGEST_SENTENCE
    before = [mark.end() for mark in _SENTENCE_END.finditer(text, start, span[0])]
    after = _SENTENCE_END.search(text, max(span[0], span[1] - 1), end)
    return text[before[-1] if before else start : after.end() if after else end].strip()
