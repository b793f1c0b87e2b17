"""Typed DSPy signatures, and the adapter that renders them."""
