"""Audits judgments that exist already, certificates or prose."""
