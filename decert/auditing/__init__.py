"""The deterministic side of an audit of existing judgments."""
