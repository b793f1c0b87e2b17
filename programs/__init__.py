"""The DSPy modules, the audit that composes them, and the way to the models."""
