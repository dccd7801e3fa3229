"""`mockfidelity check`: tell what other versions of the dependencies would break, without running the tests."""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path

from mockfidelity.core.cache import Cache
from mockfidelity.core.findings import Level, Severity
from mockfidelity.core.layout import Files
from mockfidelity.core.settings import SettingError
from mockfidelity.features.ignores import comments
from mockfidelity.features.openapi.recheck import broken_by
from mockfidelity.features.upgrade import changes, environment, installers, origins, tree, trial, wanted, wording
from mockfidelity.features.upgrade.versions import Versions
from mockfidelity.report import formats, github, json
from mockfidelity.report.dependencies import doubled
from mockfidelity.report.excerpts import with_excerpts
from mockfidelity.report.model import Report
from mockfidelity.report.terminal import counted, finding_text, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="REPORT", help="The JSON report of a checked run.")
    add("--with", dest="named", action="append", default=[], metavar="REQUIREMENT", help="A version to try. Repeats.")
    every = parser.add_mutually_exclusive_group().add_argument
    every("--latest", action="store_true", help="Try the newest release of every doubled dependency.")
    every("--lowest", action="store_true", help="Try the lowest release that the project's own range allows.")
    add("--ranges", action="append", default=[], metavar="FILE", help="Where --lowest finds the ranges. Repeats.")
    add("--openapi", action="append", default=[], metavar="[URL=]PATH", help="A service's document to try. Repeats.")
    add("--python", default=sys.executable, metavar="PATH", help="The environment to start from. Default: this one.")
    add("--installer", type=str.lower, choices=("pip", "uv"), help="Default: uv where the project uses it, else pip.")
    add("--root", type=Path, default=Path(), metavar="FOLDER", help="pytest's rootdir. Default: this folder.")
    add("--cache-dir", type=Path, metavar="FOLDER", help="Default: .mockfidelity_cache in the root.")
    add("--report", type=Path, action="append", default=[], metavar="PATH", help="Write a report. Repeats.")


def run(arguments: argparse.Namespace) -> int:
    outputs = [(path, formats.renderer(path, "--report")) for path in arguments.report]
    if any(path.resolve() == arguments.source.resolve() for path in arguments.report):
        raise SettingError(f"--report: {arguments.source} is the report that is being checked")
    report, root = json.read(arguments.source), arguments.root.resolve()
    if not report.is_complete:
        raise SettingError(f"{arguments.source} is of a run that was not fully checked: {'; '.join(report.notes)}")
    if not report.uses:
        raise SettingError(f"{arguments.source} holds no use of a double, so it can tell nothing about other versions")
    tree.require_unchanged(report, root)
    try:
        lines, result = (_try_documents if arguments.openapi else _try_versions)(arguments, report, root)
        for line in lines:
            print(line)
        for path, render in outputs:
            formats.write(path, render(result))
        for line in github.announce(result, os.environ):
            print(line)
    except OSError as error:
        raise SettingError(f"{error.filename or 'a file'} cannot be written: {error.strerror}") from None
    return int(any(finding.severity is Severity.ERROR for finding in result.findings))


def _try_documents(arguments: argparse.Namespace, report: Report, root: Path) -> tuple[list[str], Report]:
    if arguments.named or arguments.latest or arguments.lowest:
        raise SettingError("--openapi tries documents alone. Try versions of packages in another call")
    found = broken_by(arguments.openapi, report, Files(report.setup.layout._replace(root=root.as_posix())))
    lines = [f"{each.severity.value}: {finding_text(each)}\n" for each in found]
    result = Report(Level.ERROR, findings=tuple(found), setup=report.setup, folder=report.folder)
    return [*lines, f"{counted(len(found), 'new finding')} against those documents"], result


def _try_versions(arguments: argparse.Namespace, report: Report, root: Path) -> tuple[list[str], Report]:
    found, result = _compare(arguments, report, root)
    return [*wording.lines(found), *(printable(f"note: {n}") for n in result.notes), wording.totals(found)], result


def _compare(arguments: argparse.Namespace, report: Report, root: Path) -> tuple[changes.Changes, Report]:
    before = doubled(report.uses)
    asked, skipped = _wanted(arguments, root, before)
    base, folder = environment.described(arguments.python), _cache_folder(arguments.cache_dir, root)
    cache, fetched = Cache(str(folder / "verdicts")), []
    kept: dict[str, str] = {}
    if asked:
        sources = origins.read(root, base.path)
        named = {each.name for each in wanted.named(arguments.named)}
        kept = {
            each.name: sources.unindexed[each.name] for each in asked if each.name in sources.unindexed.keys() - named
        }
        asked = [each for each in asked if each.name not in kept]
        if not asked:
            raise SettingError("no index has another version: " + "; ".join(f"{n}, as {c}" for n, c in kept.items()))
        installer = installers.chosen(arguments.installer, root, base.python, sources)
        fetched = Versions(base, installer, folder / "versions", cache, _say).fetched(asked)
    analysed, target = trial.tried(report, root, base, fetched, cache)
    try:
        cache.flush()
    except OSError as error:
        _say(f"the cache could not be saved, so the next check will be no faster: {error}")
    files = Files(report.setup.layout._replace(root=root.as_posix()))
    found = changes.compared(report, analysed, target, lambda each: comments.apply(each, files))
    after = doubled(found.uses) | {name: target.versions[name] for name in before}
    notes = wording.notes(found, before, after, [each.name for each in asked], skipped)
    # It carries no receipt, since no test ran against these versions.
    result = Report(
        Level.ERROR,
        found.uses,
        tuple(map(wording.with_old_definition, found.new)),
        found.known,
        (*analysed.notes, *(f"{name} stays as it is, since {cause}" for name, cause in kept.items()), *notes),
        observed=report.observed,
        reached_by=report.reached_by,
        setup=report.setup,
        folder=report.folder,
    )
    wants_html = "html" in map(formats.format_of, arguments.report)
    return found, with_excerpts(result, root, [*fetched, *base.path]) if wants_html else result


def _wanted(arguments: argparse.Namespace, root: Path, before: dict[str, str]) -> tuple[list[wanted.Wanted], list[str]]:
    """Return what to fetch, and the dependencies that --lowest has no range for."""
    asked = wanted.named(arguments.named)
    rest = {name: version for name, version in before.items() if name not in {each.name for each in asked}}
    if arguments.ranges and not arguments.lowest:
        raise SettingError("--ranges goes with --lowest")
    if not arguments.lowest:
        return asked + wanted.latest(rest if arguments.latest else ()), []
    ranged = wanted.lowest(root, [str(Path(name).resolve()) for name in arguments.ranges], rest)
    skipped = [name for name in rest if name not in {each.name for each in ranged}]
    if skipped and not asked and not ranged:
        raise SettingError(f"--lowest: the project declares no range for {', '.join(skipped)}. Name a file in --ranges")
    return asked + ranged, skipped


def _cache_folder(given: Path | None, root: Path) -> Path:
    folder = (given or root / ".mockfidelity_cache").expanduser().resolve()
    if not folder.exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n", encoding="utf-8")
    return folder


def _say(progress: str) -> None:
    print(progress, file=sys.stderr, flush=True)
