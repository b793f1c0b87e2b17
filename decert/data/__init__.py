"""Input rows: their form, and how they are read and prepared."""
