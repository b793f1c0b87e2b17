"""The check of the auditors: their endpoints, their measures and their verdicts."""
