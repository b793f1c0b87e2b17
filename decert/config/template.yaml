# DeCert's settings. Commands read ./decert.yaml unless they are given -c FILE or --preset NAME.
# docs/config.md lists every setting. Keys never go here: they come from the environment (OPENAI_API_KEY and the like).

# What this file starts from: openai (the default), vllm, paper or cpu.
$preset

# One server for every role (vLLM, Ollama, or anything that speaks OpenAI's protocol):
# model: hosted_vllm/Qwen/Qwen3-8B
# api_base: http://localhost:8000/v1

# Or a model for each role. This is what the preset sets:
$settings

# Your own criteria, by domain. If there is exactly one policy, rows with no domain take it.
# policies:
#   support:
#     accuracy: {weight: 3, description: Agrees with the refund policy.}
#     tone: {weight: 1, description: Polite and brief.}
#     reference: Refunds are given within 30 days of purchase.

# Your own columns and labels, for every command. `decert inspect FILE` shows how the rows are read.
# data:
#   columns: {prompt: question, response_a: left, response_b: right, winner: best, rationale: explanation}
#   labels: {1: A, 2: B, 0: tie}

# Against a verifier's false "no". `decert check --compare KEY=VALUE` shows what each is worth:
# second_look: true   # or a stronger model, as in {model: openai/gpt-4o}
# A role also takes `program: FILE`, a prompt from `decert optimize`, and the verifier takes `logprobs: true`.

# batch: true    # OpenAI's Batch API: half the price, and up to a day for each of three rounds
# pooled: true   # one verifier call and one matcher call a pool: cheaper, but the verifier sees rival claims
# scoring: {aggregation: geometric}   # or arithmetic
# seed: 0
