"""Settings, presets and how they combine."""
