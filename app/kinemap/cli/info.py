"""`kinemap info`: what an exam is, without a word about whose it is."""

from argparse import ArgumentParser, Namespace

from kinemap.api.exam_options import ReadingOptions
from kinemap.cli.arguments import add_exam, add_options, given
from kinemap.cli.terminal import show_result


def add_arguments(parser: ArgumentParser) -> None:
    add_exam(parser)
    add_options(parser, ReadingOptions, json="it")


def run(arguments: Namespace) -> int:
    from kinemap.api.exams import info

    show_result(info(arguments.exam, **given(arguments, ReadingOptions)), arguments.json)
    return 0
