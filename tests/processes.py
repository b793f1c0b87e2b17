"""Builds in processes of their own, forked from one that has done the slow imports."""

import multiprocessing

import decert

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["decert.workflows.build", "decert.programs.batch.courier", "tests.processes"])


def process_for(function, *arguments):
    return _FORKS.Process(target=function, args=arguments, daemon=True)


def build_quietly(rows, run, config, max_cost=None):
    decert.build(rows, run, config, max_cost=max_cost, yes=True, quiet=True)


def killed_when(arm, *arguments):
    """`arm` is handed the function that sends SIGKILL. False if the build ended first."""
    process = process_for(build_quietly, *arguments)
    arm(process.kill)
    process.start()
    process.join(120)
    assert process.exitcode in (0, -9)
    return process.exitcode == -9
