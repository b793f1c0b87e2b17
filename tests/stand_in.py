"""A server on loopback that speaks OpenAI's chat protocol, and answers each role by simple rules."""

import json
import re
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.helpers import block, certificate, issue

ROLES = {"issues": "analyzer", "support": "verifier", "matches": "matcher", "finding": "second_look", "word": "probe"}
ROLES |= {"flaws": "flaw_finder", "edit": "editor", "extraction": "extractor"}


@dataclass
class Call:
    body: dict
    headers: dict
    time: float

    @property
    def role(self):
        if self.schema:
            return ROLES.get(self.schema["required"][0], "reflection")
        return "judge" if len(self.body["messages"]) > 1 else "probe"

    @property
    def schema(self):
        return self.body.get("response_format", {}).get("json_schema", {}).get("schema")

    @property
    def system(self):
        return self.body["messages"][0]["content"]

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]

    def field(self, name):
        return re.search(rf"^<({name}(?:_[0-9a-f]+)?)>\n(.*?)\n</\1>", self.prompt, re.S | re.M)[2]

    def items(self, name):
        found = re.findall(r"^\d+\. (?:\[.*?\]|.*?:) (.*(?:\n   .*)*)", self.field(name), re.M)
        return [text.replace("\n   ", "\n") for text in found]

    def support(self, labels):
        """The labels in the ranges that the schema asks for."""
        ranges = self.schema["properties"]["support"]["required"]
        return {"support": {key: labels[int(key.split("-")[0]) - 1 : int(key.split("-")[1])] for key in ranges}}


def error(status, message="It went wrong.", **headers):
    return status, {"error": {"message": message, "type": "error", "code": status}}, headers


def replies(*texts, finish_reason="stop", tokens=None):
    choices = [
        {"index": index, "finish_reason": finish_reason, "message": {"role": "assistant", "content": text}}
        for index, text in enumerate(texts)
    ]
    read, written = tokens or (100, 10 * len(texts))
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    return 200, {"id": "1", "object": "chat.completion", "created": 1, "choices": choices, "usage": usage}, {}


def verdict_of(letter):
    return replies(certificate(verdict=letter))


def claim(quote, type="fact", about="A", favors="A", parents=(), **fields):
    return {
        "quote": quote,
        "about": about,
        "type": type,
        "favors": favors,
        "from": list(parents),
        "cites": "",
        **fields,
    }


def extraction(*claims, verdict="A"):
    return {"extraction": {"claims": list(claims), "verdict": verdict}}


def by_the_rules(call):
    """Of every four samples, the second makes something up and the fourth is wrong."""
    if call.role == "judge":
        right, wrong = "AB" if "good" in call.field("response_a") else "BA"
        criterion = call.field("policy").partition(":")[0]
        samples = []
        for index in range(call.body.get("n", 1)):
            verdict = wrong if index % 4 == 3 else right
            seen = f"{'Invented' if index % 4 == 1 else 'Seen'} in sample {index} of {call.body['model']}."
            seen += f" It says {call.field('response_a')[:20]!r}."
            samples.append(certificate(block(criterion, verdict, a=seen), verdict=verdict))
        return replies(*samples)
    if call.role == "analyzer":
        answer = {"issues": [issue(criterion=call.field("policy").partition(":")[0])]}
    elif call.role == "verifier":
        answer = call.support(["no" if "Invented" in text else "yes" for text in call.items("claims")])
    elif call.role == "matcher":
        answer = {
            "matches": [{"issue": 1, "claim": n, "match": "full"} for n in range(2, len(call.items("claims")), 3)]
        }
    elif call.role == "second_look":
        answer = {
            "finding": {"reason": "I looked.", "label": "no" if "Invented" in call.items("claims")[-1] else "yes"}
        }
    elif call.role == "extractor":
        answer = extraction(
            *(claim(sentence) for sentence in call.field("rationale").split(". ") if "Response" in sentence)
        )
    elif call.role == "reflection":
        answer = dict.fromkeys(call.schema["required"], "Take care.")
    elif call.role == "flaw_finder":
        answer = {"flaws": [{"claim": 3, "flaw": "non_sequitur"}]}
    elif call.role == "editor":
        answer = {"edit": {"response": "B", "old": "poor", "new": "mended", "now": "Response B is mended."}}
    else:
        answer = {"word": call.schema["properties"]["word"]["enum"][0]} if call.schema else "OK"
    return replies(json.dumps(answer))


class StandIn(ThreadingHTTPServer):
    """Set `answer` to a function of a `Call`. Where it gives None, the rules answer. `models` has the base of each
    served adapter, and those in `idle_adapters` give their base's logprobs."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.models, self.idle_adapters = {}, set()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answer = lambda call: None
        self.calls = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def respond(self, method, path, headers, sent):
        if method == "GET":
            return 200, {"data": [{"id": name, "parent": base} for name, base in self.models.items()]}, {}
        call = Call(json.loads(sent), headers, time.monotonic())
        return self.first_token(call.body["model"]) if call.body.get("max_tokens") == 1 else self.chat(call, self.calls)

    def first_token(self, model):
        is_adapted = self.models.get(model) and model not in self.idle_adapters
        token = {"token": "A", "logprob": -0.5 if is_adapted else -0.7}
        status, body, headers = replies("A")
        body["choices"][0]["logprobs"] = {"content": [{**token, "top_logprobs": [token]}]}
        return status, body, headers

    def chat(self, call, log):
        log.append(call)
        status, body, headers = self.answer(call) or by_the_rules(call)
        return status, {"model": call.body["model"], **body}, headers

    def kill(self):
        self.shutdown()
        self.server_close()

    def calls_of(self, role):
        return [call for call in self.calls if call.role == role]

    def handle_error(self, request, client_address):
        pass  # clients that time out or are killed hang up


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, body, headers = self.server.respond(self.command, self.path, self.headers, sent)
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_DELETE = do_POST

    def log_message(self, *_):
        pass
