"""Labelled data for the roles, from public sets and from the user."""
