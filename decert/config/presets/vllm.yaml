judges:
  - {model: hosted_vllm/Qwen/Qwen3-8B, api_base: "http://localhost:8000/v1", samples: 8, temperature: 1.3}
analyzer: {model: hosted_vllm/Qwen/Qwen3-8B, api_base: "http://localhost:8000/v1"}
verifier: {model: hosted_vllm/Qwen/Qwen3-8B, api_base: "http://localhost:8000/v1"}
matcher: {model: hosted_vllm/Qwen/Qwen3-8B, api_base: "http://localhost:8000/v1"}
