"""Renders pages and pools. Every value is escaped, and a page may run no script but its own."""

import base64
import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from decert.certificate.labels import nearest_word
from decert.folders.rows import ScoredClaim
from decert.report.gallery import Gallery, Item
from decert.report.panels import Histogram, Meter, Panel, words
from decert.report.views import PoolView

_MOST_BYTES = 16 * 2**20  # of pools: what a laptop's browser opens at once
_LONGEST_TEXT, _MOST_JUDGMENTS, _MOST_QUOTES = 20_000, 16, 200
_QUOTED = re.compile(
    r"[\"“]([^\"“”\n]{3,300})[\"”]|`([^`\n]{3,300})`|(?<!\w)['\u2018]([^'\u2018\u2019\n]{3,300})['\u2019](?!\w)"
)


def page(
    title: str,
    source: str,
    warnings: Sequence[str],
    panels: Sequence[Panel],
    gallery: Gallery[Item],
    view: Callable[[Item], PoolView],
) -> str:
    shown, size = {}, 0
    for exhibit in gallery.exhibits():
        if size < _MOST_BYTES:
            pool = (found := view(exhibit.item)).pool
            line = " ".join(pool.prompt[-1].content[:400].split())
            shown[exhibit.place] = {
                "id": pool.id or "",
                "line": line,
                "domain": exhibit.domain,
                "kinds": exhibit.kinds,
                "html": _pool(found),
            }
            size += len(shown[exhibit.place]["html"])
    script = _source("script.js")
    return _template("page.html").render(
        title=title,
        source=re.sub(r"^(/|~|[A-Z]:\\)\S*[/\\]", "", source),  # a page is passed around, and a path says too much
        warnings=warnings,
        panels=[panel for panel in panels if panel.rows],
        pools=[shown[place] for place in sorted(shown)],
        offered=gallery.offered,
        kinds=sorted(gallery.kinds.items()),
        style=_source("style.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def fragment(view: PoolView) -> str:
    """For a notebook."""
    return f'<style>{_source("style.css")}</style><div class="decert">{_pool(view)}</div>'


def label_of(claim: ScoredClaim) -> str:
    return "unlabelled" if claim.support is None else nearest_word(claim.support)


def _pool(view: PoolView) -> str:
    judgments = sorted(view.judgments, key=lambda each: (each.part is None, each.part or ""))
    claims = [claim for judgment in judgments[:_MOST_JUDGMENTS] for claim in judgment.claims]
    quotes = [
        *(claim.evidence for claim in claims),
        *("".join(found) for claim in claims for found in _QUOTED.findall(claim.text[:_LONGEST_TEXT])),
    ]
    evidence = list(dict.fromkeys(quote.strip(" .,").lower() for quote in quotes if quote))[:_MOST_QUOTES]
    left_out = max(0, len(judgments) - _MOST_JUDGMENTS)
    return _template("pool.html").render(
        view=view, pool=view.pool, judgments=judgments[:_MOST_JUDGMENTS], left_out=left_out, evidence=evidence
    )


def _cut(text: str) -> str:
    return (
        text
        if len(text) <= _LONGEST_TEXT
        else f"{text[:_LONGEST_TEXT]} […and {len(text) - _LONGEST_TEXT:,} more characters]"
    )


def _in_pieces(text: str, quotes: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Each with whether a claim quotes it."""
    text, done = _cut(text), 0
    lower = text.lower() if len(text.lower()) == len(text) else text
    for start, end in sorted(
        (start, start + len(quote)) for quote in quotes if len(quote) > 1 and (start := lower.find(quote)) >= 0
    ):
        if end > done:
            yield text[done : max(start, done)], False
            yield text[max(start, done) : end], True
            done = end
    yield text[done:], False


@cache
def _environment() -> Environment:
    options: dict[str, Any] = {"autoescape": True, "trim_blocks": True, "lstrip_blocks": True, "auto_reload": False}
    environment = Environment(loader=PackageLoader("decert.report"), undefined=StrictUndefined, **options)
    environment.filters |= {"cut": _cut, "in_pieces": _in_pieces, "label": label_of, "words": words}
    environment.tests |= {
        "meter": lambda cell: isinstance(cell, Meter),
        "histogram": lambda cell: isinstance(cell, Histogram),
    }
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    return environment


def _template(name: str) -> Template:
    return _environment().get_template(name)


def _source(name: str) -> str:
    return (files("decert.report") / "templates" / name).read_text(encoding="utf-8")
