"""askance export"""

import io
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from askance.cli import options


def export(
    db: options.Db = options.DEFAULT_DB,
    format: Annotated[
        str | None,
        Option(
            help="csv, tsv, json or jsonl; or chair, pope or amber, for that benchmark's own "
            "scorer, into the folder -o.  [default: by the file's name, or csv]"
        ),
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="[default: standard output]")
    ] = None,
    where: options.Where = "",
) -> None:
    """One row for each answer that the figures rest on. --where is:any gives all."""
    from askance.cli.output import tell
    from askance.cli.publishing import write_benchmark_files
    from askance.engine import Study
    from askance.engine.exchange.benchmark_files import BENCHMARKS
    from askance.engine.exchange.export import write_rows
    from askance.engine.text import counted, printable

    chosen = format.lower() if format else None
    with Study(db, create=False) as study:
        for remark in study.select(where).remarks():
            tell(remark)
        if chosen and chosen in BENCHMARKS:
            write_benchmark_files(study, chosen, output, where)
        elif output:
            written = study.export(output, chosen, where)
            tell(f"Wrote {counted(written, 'answer')} to {output}.")
        elif sys.stdout.isatty():
            write_rows(study.rows(where), shown := io.StringIO(), chosen or "csv")
            print(printable(shown.getvalue()), end="")
        else:
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8", newline="")
            write_rows(study.rows(where), sys.stdout, chosen or "csv")
