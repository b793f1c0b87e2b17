judges:
  - {model: openai/gpt-4o, samples: 3}
  - {model: hosted_vllm/Qwen/Qwen3-8B, api_base: "http://localhost:8000/v1", samples: 5, temperature: 1.3}
analyzer: {model: openai/gpt-4o-mini}
verifier: {model: hosted_vllm/Qwen/Qwen3-14B, api_base: "http://localhost:8001/v1"}
matcher: {model: hosted_vllm/Qwen/Qwen3-14B, api_base: "http://localhost:8001/v1"}
selection: {keep_zero_quality: true}
train:
  sft: {batch_size: 64}
  dpo: {batch_size: 64}
