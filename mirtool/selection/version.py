"""Choosing the LLVM version that a file is meant for."""

from functools import lru_cache

from mirtool.dialect import MAIN, NEWEST, OLDEST, Dialect, dialect_of
from mirtool.lit import LlcRun, Script
from mirtool.model import Module
from mirtool.selection.checkout import checkout_dialect
from mirtool.selection.options import TargetOptions
from mirtool.selection.selection import ModuleFacts, Selection
from mirtool.target import Tables, load_tables, load_target

_MOST_REASONS_NAMED = 3


def select_target(
    module: Module,
    options: TargetOptions | None = None,
    run: LlcRun | None = None,
    *,
    script: Script | None = None,
) -> Selection:
    """Work out what `module` is meant for, under one call of llc: by default its first RUN line.

    `script` holds its RUN lines, if the caller has read them already.
    Raises `MirtoolError` if the options themselves name a target that the tables lack.
    """
    options, facts = options or TargetOptions(), ModuleFacts(module, script)
    dialect = stated_dialect(options)
    if dialect is None and module.source and module.source.path:
        dialect = checkout_dialect(module.source.path)
    if dialect:
        selection = Selection(facts, options, dialect, run)
    else:
        selection = _best_fit(facts, options, run)
    if options.mtriple or options.march:
        load_target(
            options.mtriple, march=options.march, version=selection.llvm, path=options.target_file
        )
    return selection


def stated_dialect(options: TargetOptions) -> Dialect | None:
    """The dialect that the options give: that of the imported tables, else of the version."""
    if options.target_file is not None:
        tables = load_tables(path=options.target_file)
        if options.llvm in (None, tables.version):
            return _imported_dialect(tables)
    return dialect_of(options.llvm) if options.llvm else None


@lru_cache(maxsize=8)
def _imported_dialect(tables: Tables) -> Dialect:
    return Dialect(tables.version, tables.dialect) if tables.dialect else dialect_of(tables.version)


def _best_fit(facts: ModuleFacts, options: TargetOptions, run: LlcRun | None) -> Selection:
    """The newest release that lacks the fewest of the file's keys, forms and names.

    Every release lacks a misspelt name, so it does not affect the choice. The main branch is chosen
    only if it fits better than every release.
    """
    best = newest = Selection(facts, options, dialect_of(NEWEST), run)
    fewest = refused = newest.unsupported()
    for version in (*range(NEWEST - 1, OLDEST - 1, -1), MAIN):
        if not fewest:
            break
        candidate = Selection(facts, options, dialect_of(version), run)
        if candidate.target or not newest.target:  # Without a target, no name can be missing.
            if len(unsupported := candidate.unsupported()) < len(fewest):
                best, fewest = candidate, unsupported
    if best is newest:
        return newest
    reasons = [each for each in refused if each not in fewest]
    listed = ", ".join(reasons[:_MOST_REASONS_NAMED])
    if (more := len(reasons) - _MOST_REASONS_NAMED) > 0:
        listed += f" and {more} more"
    why = (
        f"taking the file to be for {best.dialect.name}, since {newest.dialect.name} would "
        f"refuse {listed}; --llvm says which version is meant"
    )
    return Selection(facts, options, best.dialect, run, why)
