"""Writing a run's report.html."""

from pathlib import Path

from evoframe.core.errors import UsageError
from evoframe.plugin.result import Result
from evoframe.report.cards import Card
from evoframe.storage import archive
from evoframe.storage.folder import PANELS, REPORT, Folder
from evoframe.storage.manifest import Manifest, read_manifest
from evoframe.storage.results import read_result


def write_report(result: Result, folder: Folder, manifest: Manifest, cards: list[Card]) -> bool:
    from evoframe.report.page import page

    return folder.write({REPORT: page(result, manifest.as_json(), cards)})


def rewrite_report(folder: Folder) -> Path:
    """Regenerate the report from the folder alone, without data or plugin, even during the run."""
    manifest = read_manifest(folder)
    result, is_final = read_result(folder, manifest)
    if is_final and not (folder.path / PANELS).exists():
        raise UsageError(f"{folder.path} lacks {PANELS}. Resume the run to redraw its figures.")
    cards = archive.restore(list[Card], archive.read(folder.path / PANELS)) if is_final else []
    if not write_report(result, folder, manifest, cards):
        raise UsageError(folder.faults[REPORT])
    return folder.given_path / REPORT
