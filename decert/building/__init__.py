"""The deterministic side of a build: what a pool needs, and what comes of it."""
