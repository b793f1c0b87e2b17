"""What DeCert keeps on disk."""
