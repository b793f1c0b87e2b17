"""What a build will cost, found without a call."""
