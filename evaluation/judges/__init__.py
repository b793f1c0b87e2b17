"""The evaluation of judges: their verdicts, and their reasons."""
