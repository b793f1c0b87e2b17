"""The stand-in server with OpenAI's files and batches, and the limits that OpenAI documents for them."""

import email
import itertools
import json
import re
import time

from tests.stand_in import Call, StandIn, error


class BatchStandIn(StandIn):
    """A batch ends at its second poll, unless `is_held`. `batched` logs the requests that batches ran.

    `before` and `after` may answer a request in the server's place, before or after it takes effect. `ending` gives a
    batch's last status, and how many of its requests are run.
    """

    def __init__(self):
        super().__init__()
        self.files, self.batches, self.batched, self.uploads = {}, {}, [], []
        self.token_limit, self.others_tokens, self.is_held = float("inf"), 0, False
        self.before = self.after = lambda method, path: None
        self.ending = lambda requests: ("completed", len(requests))
        self._ids = itertools.count()

    @property
    def accepted(self):
        return [batch for batch in self.batches.values() if "errors" not in batch]

    def respond(self, method, path, headers, sent):
        if path.endswith("/chat/completions"):
            return super().respond(method, path, headers, sent)
        if refusal := self.before(method, path):
            return refusal
        try:
            body = self._route(method, re.sub(r"^/v1/|\?.*", "", path).split("/"), headers, sent)
        except KeyError:
            return error(404)
        return self.after(method, path) or (200, body, {})

    def _route(self, method, parts, headers, sent):
        match method, parts:
            case "POST", ["files"]:
                form = email.message_from_bytes(f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode() + sent)
                fields = {part.get_param("name", header="content-disposition"): part for part in form.get_payload()}
                assert fields["purpose"].get_payload() == "batch" and fields["file"].get_filename().endswith(".jsonl")
                self.uploads.append(fields["file"].get_payload(decode=True))
                return {"id": self._keep(self.uploads[-1]), "created_at": int(time.time())}
            case "GET", ["files", file_id, "content"]:
                return self.files[file_id]
            case "DELETE", ["files", file_id]:
                return {"id": file_id, "deleted": bool(self.files.pop(file_id))}
            case "POST", ["batches"]:
                return self._create(json.loads(sent))
            case "GET", ["batches"]:
                return {"object": "list", "data": list(self.batches.values())[::-1], "has_more": False}
            case "GET", ["batches", batch_id]:
                return self._poll(self.batches[batch_id])
        raise KeyError

    def _keep(self, content):
        self.files[file_id := f"file-{next(self._ids)}"] = content
        return file_id

    def _requests(self, batch):
        return [json.loads(line) for line in self.files[batch["input_file_id"]].splitlines()]

    def _create(self, asked):
        assert (asked["endpoint"], asked["completion_window"]) == ("/v1/chat/completions", "24h")
        batch = {**asked, "id": f"batch_{next(self._ids)}", "status": "validating", "created_at": int(time.time())}
        requests = self._requests(batch)
        assert len({request["custom_id"] for request in requests}) == len(requests)
        assert {(request["method"], request["url"]) for request in requests} == {("POST", asked["endpoint"])}
        [batch["model"]] = {request["body"]["model"] for request in requests}
        batch["tokens"] = sum(len(json.dumps(request["body"]["messages"])) // 5 for request in requests)
        running = [each for each in self.accepted if each["status"] in ("validating", "in_progress")]
        enqueued = self.others_tokens + sum(each["tokens"] for each in running if each["model"] == batch["model"])
        if enqueued + batch["tokens"] > self.token_limit:
            message = f"Enqueued token limit reached for {batch['model']}. Limit: {self.token_limit:,} enqueued tokens."
            batch["errors"] = {"data": [{"code": "token_limit_exceeded", "message": message}]}
        elif batch["model"] == "typo":
            batch["errors"] = {"data": [{"code": "model_not_found", "message": "The model is not supported."}]}
        self.batches[batch["id"]] = batch
        return {key: value for key, value in batch.items() if key != "errors"}

    def _poll(self, batch):
        if batch["status"] == "validating":
            batch["status"] = "failed" if "errors" in batch else "in_progress"
        elif batch["status"] == "in_progress" and not self.is_held:
            self._run(batch)
        return batch

    def _run(self, batch):
        requests, lines = self._requests(batch), {"output_file_id": [], "error_file_id": []}
        status, count = self.ending(requests)
        for request in requests[:count]:
            code, body, _ = self.chat(Call(request["body"], {}, time.monotonic()), self.batched)
            line = {"custom_id": request["custom_id"], "response": {"status_code": code, "body": body}, "error": None}
            lines["output_file_id" if code == 200 else "error_file_id"].append(line)
        for request in requests[count:]:
            reason = {"code": f"batch_{status}", "message": "This request could not be executed."}
            lines["error_file_id"].append({"custom_id": request["custom_id"], "response": None, "error": reason})
        for name, found in lines.items():
            batch[name] = self._keep("\n".join(map(json.dumps, reversed(found))).encode()) if found else None
        batch["status"] = status
