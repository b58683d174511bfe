"""The stages of a run by name, and real processes to run them in."""

import multiprocessing
import os

from daybook.extract.daily import extract
from daybook.load.loading import load
from daybook.operations.gate import audit, publish
from daybook.orchestration.connections import open_site
from daybook.transform.build import Request, transform

STAGES = {
    "extract": lambda site, days: extract(site, site.sources["shop"], days),
    "load": lambda site, days: load(site),
    "transform": lambda site, days: transform(site, Request(days)),
    "audit": lambda site, days: audit(site),
    "publish": lambda site, days: publish(site),
}

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload([__name__, "dbt.cli.main", "dbt.task.build"])


def in_process(function, world, *arguments):
    """Call `function(site, *arguments)` in a process of its own, which has begun when this returns."""
    begun = PROCESSES.Event()
    process = PROCESSES.Process(target=_call, args=(dict(os.environ), begun, function, world.settings, arguments))
    process.start()
    begun.wait()
    return process


def _call(environment, begun, function, settings, arguments):
    os.environ.update(environment)
    begun.set()
    function(open_site(settings), *arguments)


def run_stage(site, name, days):
    STAGES[name](site, days)
