"""How good the auditors and the judges are, against labelled data."""
