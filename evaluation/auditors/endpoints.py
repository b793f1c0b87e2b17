"""Does each endpoint answer, honour a schema, and have thinking off?"""

import time
from contextlib import closing

from decert.calls import ChatRequest, Reply, ReplyForm
from decert.config.roles import RoleName, RoleSettings, VerifierSettings
from decert.errors import BadReply, DecertError, NotAsked
from decert.evaluation.auditors.report import EndpointReport
from decert.folders.call_store import CallStore
from decert.programs.gateway.cast import PROBE, Cast
from decert.programs.gateway.gateway import Gateway
from decert.programs.gateway.parameters import parameters_of
from decert.records import digest
from decert.signatures.json_reply import json_form, one_of
from decert.terminal import Terminal

# Nothing in the question hints at the form, so only a server that enforces the schema can meet it.
_WORD = "lantern"
_FORM = json_form("word", one_of(_WORD), lambda word: word)
_BRIEF = {"max_tokens": 64, "retries": 1}
_TIMEOUT_SECONDS = 120
_UNSEEN_TOKENS = 16  # beyond one for each byte of the reply


def probe_all(cast: Cast, store: CallStore, max_cost: float | None) -> list[EndpointReport]:
    """Each replica of each role. Models in this process are held to a grammar, and need no probe."""
    found: dict[str, tuple[bool, list[str]]] = {}
    reports: list[EndpointReport] = []
    for role, settings in cast:
        for address in () if settings.in_process else settings.addresses:
            limits = {**_BRIEF, "timeout": min(settings.timeout, _TIMEOUT_SECONDS)}
            one = settings.model_copy(update={**limits, "api_base": address})
            needs_schema = role != "judge"
            key = digest(one.model, address, one.key_variable, parameters_of(one), needs_schema)
            found[key] = answers, problems = found.get(key) or _probe(role, one, needs_schema, store, max_cost)
            report = EndpointReport(role=role, model=one.model, address=address, answers=answers, problems=problems)
            if report not in reports:
                reports.append(report)
    return reports


def _probe(
    role: RoleName, settings: RoleSettings, needs_schema: bool, store: CallStore, max_cost: float | None
) -> tuple[bool, list[str]]:
    def tokens_written() -> int:
        return sum(usage.output_tokens for usage in store.usage().values())

    async def ask(schema: dict[str, object] | None) -> tuple[Reply, int]:
        fresh = time.time_ns()  # under a new sample number, no stored reply answers
        request = ChatRequest(PROBE.messages, ReplyForm(PROBE.form.read, schema), range(fresh, fresh + 1))
        before = tokens_written()
        [reply] = await gateway.ask(role, settings, request)
        return reply, tokens_written() - before

    with closing(Gateway([(role, settings)], store, Terminal(quiet=True), max_cost)) as gateway:
        try:
            reply, written = gateway.run(ask(None))
        except NotAsked:
            raise
        except DecertError as error:
            return False, [str(error)]
        problems = []
        if reply.reasoning or _shows_thought(reply.text) or written > len(reply.text.encode()) + _UNSEEN_TOKENS:
            problems.append("It thinks before it answers. Switch that off on the server, or in the role's extra_body.")
        if isinstance(settings, VerifierSettings) and settings.logprobs and not reply.tokens:
            problems.append("It gives no logprobs, so its support stays yes, partial or no.")
        try:
            if needs_schema and _FORM.read(gateway.run(ask(_FORM.schema))[0]) != _WORD:
                raise BadReply("it gave a value that the schema does not allow")
        except NotAsked:
            raise
        except DecertError as error:
            problems.append(f"It does not honour a JSON schema: {error}")
        return True, problems


def _shows_thought(text: str) -> bool:
    return "think>" in text and bool(text.partition("</think>")[0].replace("<think>", "").strip())
