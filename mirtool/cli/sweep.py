"""Stop llc at every machine pass, resume from the MIR, and compare the assembly.

It shows where a MIR test would not stand for the real thing. The status is 1 if llc cannot read
its own text at some boundary, crashes, or makes other code.

example:
  mirtool sweep code.ll --global-isel --html report.html
"""

import argparse

from mirtool.cli import options
from mirtool.cli.output import write_output
from mirtool.cli.pass_options import add_pass_options, pipeline_options
from mirtool.files import read_text, write_file
from mirtool.pipeline import sweep
from mirtool.pipeline.render import as_json, describe_sweep
from mirtool.report.passes import sweep_page


def configure(parser: argparse.ArgumentParser) -> None:
    add_pass_options(parser)
    options.add_output(parser)
    options.add_jobs(parser)


def run(args: argparse.Namespace) -> int:
    text, asked = read_text(args.file), pipeline_options(args)
    result = sweep(
        text,
        asked,
        path=args.file,
        llc=options.find_llc(args),
        jobs=args.jobs,
        keep_text=bool(args.html),
    )
    write_output(as_json(result) if args.format == "json" else describe_sweep(result), args.output)
    if args.html:
        write_file(args.html, sweep_page(result, text, asked.target))
    return 0 if result.ok else 1
