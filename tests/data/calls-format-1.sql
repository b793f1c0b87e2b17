-- Two samples of one pair, from hosted_vllm/small at http://127.0.0.1:36353/v1
BEGIN TRANSACTION;
CREATE TABLE calls (
    id INTEGER PRIMARY KEY, time TEXT DEFAULT CURRENT_TIMESTAMP, role TEXT, model TEXT, parameters TEXT,
    input_tokens INTEGER, output_tokens INTEGER, usd REAL
);
INSERT INTO "calls" VALUES(1,'2027-01-02 16:16:40','judge','hosted_vllm/small','{"temperature": 1, "top_p": 0.95, "max_tokens": 2048, "extra_body": {"top_k": 0, "min_p": 0, "repetition_penalty": 1, "chat_template_kwargs": {"enable_thinking": false}}}',100,20,NULL);
CREATE TABLE replies (
    call INTEGER REFERENCES calls, key TEXT, sample INTEGER, text TEXT, finish_reason TEXT, problem TEXT
);
INSERT INTO "replies" VALUES(1,'2c18256764552a931f8545aa6d6e9c83',0,'<comparison>
<criterion name="correctness">
<obs side="A">Seen in sample 0 of small.</obs>
<obs side="B">Response B gives 5.</obs>
<result winner="B">So it is.</result>
</criterion>
</comparison>
<decision>On balance.</decision>
<answer>[[B]]</answer>','stop',NULL);
INSERT INTO "replies" VALUES(1,'2c18256764552a931f8545aa6d6e9c83',1,'<comparison>
<criterion name="correctness">
<obs side="A">Invented in sample 1 of small.</obs>
<obs side="B">Response B gives 5.</obs>
<result winner="B">So it is.</result>
</criterion>
</comparison>
<decision>On balance.</decision>
<answer>[[B]]</answer>','stop',NULL);
CREATE INDEX replies_by_key ON replies (key);
COMMIT;
PRAGMA user_version = 1;
