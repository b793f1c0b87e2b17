"""How good the auditors are: labelled data, the measures, and the check that takes them."""
