"""vLLM servers that DeCert starts itself."""
