"""Back ends that run a model in this process."""
