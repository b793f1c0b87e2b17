"""An optimisation's defaults, which the command line shows without importing DSPy."""

METHOD, ROWS, BUDGET = "gepa", 300, 600
