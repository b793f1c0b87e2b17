"""`decert run`, stage by stage."""
