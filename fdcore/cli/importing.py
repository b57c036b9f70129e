"""`fdcore import`."""

import argparse
from collections import Counter
from pathlib import Path

from fdcore.cli import options, output
from fdcore.plant import Plant, Result, answer_words, sources
from fdcore.readers import read_manifest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_inputs(parser)
    options.add_filing(parser)


def run(args: argparse.Namespace) -> int:
    paths, settings = options.paths_from(args), options.settings_from(args)
    if paths:
        found = sources.from_paths(paths, settings)
    else:
        found = sources.from_manifest(read_manifest(Path(args.manifest)), settings)
    plant = Plant(args.home)
    counts: Counter[Result] = Counter()
    notes = output.Notes()
    for outcome in plant.imports.stream(found, progress=output.show_progress):
        counts[outcome.result] += 1
        if outcome.machine and outcome.point and outcome.verdict:
            where = output.place(outcome.file, outcome.channel)
            filed = f"{outcome.machine.name}, {outcome.point.name}"
            said = f". {answer_words(outcome.answer)}" if outcome.answer else ""
            print(f"{outcome.result:<9} {where} -> {filed}: {output.headline(outcome.verdict)}{said}")
            notes.tell(where, outcome.notes)
        else:
            output.tell_refusal(outcome.file, outcome.channel, outcome.reason or "")
    notes.tell_repeats()
    print(f"{', '.join(f'{counts[result]} {result}' for result in Result)}. Workspace: {plant.home}")
    return int(counts[Result.REFUSED] > 0)
