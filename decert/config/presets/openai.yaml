judges:
  - {model: openai/gpt-4o, samples: 3}
  - {model: openai/gpt-4o-mini, samples: 5}
analyzer: {model: openai/gpt-4o-mini}
verifier: {model: openai/gpt-4o-mini}
matcher: {model: openai/gpt-4o-mini}
