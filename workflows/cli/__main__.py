"""For launchers that take a module: python -m decert.workflows.cli"""

from decert.workflows.cli.app import app

app(prog_name="decert")
