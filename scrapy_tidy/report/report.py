"""TIDY_REPORT: gathers what the delivered records hold, and writes the page or the JSON file."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryFile

import orjson

from scrapy_tidy.errors import SettingsError
from scrapy_tidy.fields.records import Record
from scrapy_tidy.fields.tally import Tally
from scrapy_tidy.formats.disk import check_writable, replacing, write_error, writing
from scrapy_tidy.formats.plain import to_json, to_plain
from scrapy_tidy.report.document import Document, build_document
from scrapy_tidy.report.drift import aside, drift_lines, drift_since
from scrapy_tidy.report.gates import GateResult
from scrapy_tidy.report.profile import Profile
from scrapy_tidy.report.summary import RejectsFile
lazy from scrapy_tidy.report.page import render


class Report:
    """Building it raises SettingsError for a path that can't be written."""

    def __init__(self, path: str, title: str | None, *, merges: bool = True) -> None:
        """`merges` is as for the summary."""
        self._path, self._merges = Path(path), merges
        self._title = title or self._path.stem
        self._profiles = defaultdict[str, Profile](Profile)  # by kind of item
        self.written: Path | None = None
        try:
            check_writable(self._path)
            # It is written beside the old one first, and permissions alone don't tell if it can be.
            TemporaryFile(
                dir=next(folder for folder in self._path.resolve().parents if folder.exists())
            ).close()
        except SettingsError as error:
            raise SettingsError(f"TIDY_REPORT: {error}") from None
        except OSError as error:
            raise SettingsError(f"TIDY_REPORT: {write_error(path, error)}") from None

    def observe(self, record: Record, kind: str) -> None:
        """Take note of a delivered record, as plain dicts and lists. It must not change afterwards."""
        self._profiles[kind].add(record)

    def write(
        self,
        tally: Tally,
        rejects: RejectsFile,
        gates: Sequence[GateResult],
        failures: Sequence[str],
        changes: Document | None = None,
    ) -> list[str]:
        """Gives the summary's lines on drift. Raises OutputError."""
        for profile in self._profiles.values():
            profile.flush()
        document = build_document(self._title, tally, rejects, self._profiles, gates, failures)
        document["changes"] = changes
        document["drift"] = drift_since(self._path, document)
        with writing(self._path):
            self._replace(document)
        self.written = self._path
        return drift_lines(document["drift"])

    def _replace(self, document: Document) -> None:
        """In one step, because the old file is the next run's baseline if this fails."""
        path = self._path
        if path.suffix.lower() == ".json":
            content = to_json(document, orjson.OPT_INDENT_2) + b"\n"
        else:
            content = render(to_plain(document), self._merges).encode()
        path.parent.mkdir(parents=True, exist_ok=True)
        if document["drift"] and document["drift"]["problem"]:
            path.replace(aside(path))
        with replacing(path) as file:
            file.write(content)
