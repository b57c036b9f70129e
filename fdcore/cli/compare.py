"""`fdcore compare`."""

import argparse

from fdcore.cli import output, train, waiting
from fdcore.learning.methods import METHODS
from fdcore.plant import JobState, Plant


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="each model is named NAME followed by its method")
    parser.add_argument("--method", action="append", choices=list(METHODS), help="repeatable (default: all)")
    train.add_training_arguments(parser)


def run(args: argparse.Namespace) -> int:
    plant, request = Plant(args.home), train.request_of(args)
    output.tell(f"Workspace: {plant.home}")
    waiting.warn(plant.training.review(request).warnings)
    queued = plant.comparisons.start(request, args.method or list(METHODS))
    try:
        failed = [job for job in (waiting.wait_for(plant, one) for one in queued) if job.state is not JobState.DONE]
    except KeyboardInterrupt:
        for job in queued:
            plant.jobs.cancel(job.id)
        raise
    for job in failed:
        output.tell(f"{job.title}: {job.error or 'cancelled'}")
    if len(failed) < len(queued):
        comparison = plant.comparisons.all()[0]
        if not comparison.same_split:
            waiting.warn(["These models were not all tested on the same recordings, so the ranking is rough."])
        for place, model in enumerate(comparison.ranked, 1):
            print(f"{place}. {model.ref}, trained in {model.card.training.seconds:.0f} s: {model.card.training.score}")
    return 1 if failed else 0
