"""Finds the elements of a judge's text in one pass.

The text is not XML: claims hold bare `<` and `&`, and quote tags from the responses that they discuss.
"""

import re
from typing import NamedTuple

from decert.errors import InvalidJudgment

# Attributes are bounded and stop at the next `<`, which keeps the scan linear.
_TAG = re.compile(r"<(/?)(comparison|criterion|obs|result|decision|answer|think)(\s[^<>]{0,200})?>", re.I | re.A)
_ATTRIBUTE = re.compile(r"""\b(name|side|winner)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^"']+))""", re.I)
# What a claim holds when its closing tag is missing, and the next claim's ended it.
_NEXT_CLAIM = re.compile(r"\n[ \t]*<(obs side|result winner)=|<criterion\s[^<>]{0,200}>\s*<obs[\s>]", re.I)
_ATTRIBUTE_OF = {"criterion": "name", "obs": "side", "result": "winner"}
_QUOTES = ('"', "'", "`")


class Element(NamedTuple):
    """`value` is the element's one attribute. A criterion block shows as `criterion`, its claims, `/criterion`."""

    name: str
    value: str = ""
    text: str = ""


class _Tag(NamedTuple):
    name: str
    attributes: str
    start: int
    end: int


def find_elements(text: str) -> list[Element]:
    """The elements that follow any reasoning, in reading order."""
    return _Scanner(text).scan()


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tags = [_Tag(tag[1] + tag[2].lower(), tag[3] or "", *tag.span()) for tag in _TAG.finditer(text)]
        # For each tag, the next that opens or closes the same kind of element.
        self.next_of_kind: list[str | None] = [None] * len(self.tags)
        later: dict[str, str] = {}
        for index, tag in reversed(list(enumerate(self.tags))):
            kind = tag.name.lstrip("/")
            self.next_of_kind[index], later[kind] = later.get(kind), tag.name

    def scan(self) -> list[Element]:
        elements: list[Element] = []
        index, reasoning, in_block = 0, False, False
        while index < len(self.tags):
            tag = self.tags[index]
            if tag.name in ("think", "/think") and not self._is_quoted(tag):
                reasoning = tag.name == "think"
                if not reasoning:
                    elements, in_block = [], False
            elif reasoning:
                pass
            elif tag.name == "criterion" and tag.attributes:
                elements.append(Element("criterion", _value(tag)))
                in_block = True
            elif tag.name in ("/criterion", "/comparison") and in_block:
                elements.append(Element("/criterion"))
                in_block = False
            elif tag.name == "answer" and self._name_at(index + 1) == "/answer":
                elements.append(Element("answer", text=self.text[tag.end : self.tags[index + 1].start]))
            elif tag.name == "result" and in_block and tag.attributes.endswith("/"):
                elements.append(Element("result", _value(tag)))
            elif tag.name == "decision" or (tag.name in ("obs", "result") and _is_under_way(elements)):
                index = self._end_of_text(index, is_first=not elements)
                if self.tags[index].name != f"/{tag.name}":
                    elements, in_block = [], False
                else:
                    elements.append(Element(tag.name, _value(tag), self.text[tag.end : self.tags[index].start].strip()))
            index += 1
        if any(element.name in ("obs", "result") and _NEXT_CLAIM.search(element.text) for element in elements):
            raise InvalidJudgment("a claim runs on into the next")
        return elements

    def _end_of_text(self, opening: int, is_first: bool) -> int:
        """The tag that closes an element, or the `<comparison>` which shows that it was a draft or a mention."""
        closer = "/" + self.tags[opening].name
        may_start_anew = is_first
        for index in range(opening + 1, len(self.tags)):
            name = self.tags[index].name
            if name == closer and self._closes(index):
                return index
            if name == "/think":
                may_start_anew = True
            elif may_start_anew and name == "comparison" and self._adjacent_to(index) == "criterion":
                return index
        raise InvalidJudgment(f"<{closer[1:]}> is never closed")

    def _closes(self, index: int) -> bool:
        name, following = self.tags[index].name, self._adjacent_to(index)
        if name == "/decision" and self.next_of_kind[index] is None:
            return True  # prose such as "Final answer:" may follow it
        if following == "answer":
            return self.next_of_kind[index] != name  # a second closing tag shows that this one was quoted
        return following not in (None, name, "think", "/think")

    def _name_at(self, index: int) -> str | None:
        return self.tags[index].name if index < len(self.tags) else None

    def _adjacent_to(self, index: int) -> str | None:
        """The name of the next tag, if only white space lies before it."""
        name = self._name_at(index + 1)
        return None if name is None or self.text[self.tags[index].end : self.tags[index + 1].start].strip() else name

    def _is_quoted(self, tag: _Tag) -> bool:
        before = self.text[tag.start - 1 : tag.start]
        return before in _QUOTES and self.text[tag.end : tag.end + 2].lstrip(".,").startswith(before)


def _is_under_way(elements: list[Element]) -> bool:
    """Before the first block and after the answer, a claim's tag is only the judge talking about the format."""
    return bool(elements) and elements[-1].name != "answer"


def _value(tag: _Tag) -> str:
    for attribute in _ATTRIBUTE.finditer(tag.attributes):
        if attribute[1].lower() == _ATTRIBUTE_OF.get(tag.name):
            return (attribute[2] or attribute[3] or attribute[4] or "").strip()
    return ""
