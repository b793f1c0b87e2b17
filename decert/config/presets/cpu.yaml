judges:
  - {model: local/HuggingFaceTB/SmolLM2-135M-Instruct, samples: 4, temperature: 0.8}
analyzer: {model: local/HuggingFaceTB/SmolLM2-360M-Instruct, max_tokens: 8192}
verifier: {model: nli/MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli}
matcher: {model: nli/MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli}
train:
  base: HuggingFaceTB/SmolLM2-135M-Instruct
  activation_checkpointing: false
  sft: {epochs: 2, learning_rate: 1.0e-3, batch_size: 1}
  dpo: {epochs: 1, learning_rate: 2.0e-5, batch_size: 2}
