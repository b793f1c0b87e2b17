"""Prompt optimisation against labels."""
