"""The one way to a model: stored replies, retries and limits."""
