"""Reward functions for TRL's GRPOTrainer."""
