"""What a crawl with JOBDIR hands to the one that resumes it, beside its journal.

`state.pickle` has its keys, counts and columns, as of its last pause. `feeds.json` has each feed's progress.
"""

import dataclasses
import json
import pickle
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from scrapy_tidy.crawl.job_upgrade import load_version_1
from scrapy_tidy.crawl.outputs import Output
from scrapy_tidy.crawl.progress import Progress, target_of
from scrapy_tidy.errors import SettingsError
from scrapy_tidy.formats.disk import check_writable, has_content, replacing, writing
from scrapy_tidy.run.entry import DELIVERED
from scrapy_tidy.run.journal import Journal
from scrapy_tidy.run.kinds import Kind
from scrapy_tidy.run.run import Run

FORMAT_VERSION = 2
_RESERVE_BYTES = 16_000_000


class Job:
    """Saves and restores the state of a crawl that has a JOBDIR, so that it can be resumed."""

    def __init__(self, jobdir: Path, run: Run) -> None:
        """Puts the saved state into `run`. Raises SettingsError for one that can't be resumed."""
        self.jobdir, self._folder, self._run = jobdir, jobdir / "tidy", run
        self._state_path, self._progress_path = self._folder / "state.pickle", self._folder / "feeds.json"
        self._reserve = self._folder / "reserve"
        check_writable(self._state_path)
        self._state = state = self._load()
        self.is_finished: bool = state.get("is_finished", False)
        self.has_lost_requests: bool = state.get("is_running", False) or state.get("has_lost_requests", False)
        options = run.options
        holding = (
            f"TIDY_SORT={','.join(options.sort)} TIDY_DEDUP_KEEP={options.dedup_keep} "
            f"TIDY_DEDUP_MATCH={options.dedup_match}"
        )
        if state.setdefault("holding", holding) != holding:
            raise SettingsError(
                f"The job in {jobdir} began with {state['holding']}. "
                "Finish it with those settings, or use another JOBDIR."
            )
        self.journal_path = self._folder / state.get("journal", "journal.sqlite")
        self._progress = self._load_progress()
        if self.is_finished:  # in case it was killed before it had done this
            self._forget_progress()
            self.journal_path.unlink(missing_ok=True)
        self._earlier_feeds = min(
            (each.sent for each in self._progress.values()), default=state.get("sent", 0)
        )
        self._restore(state)

    def progress_of(self, template: str, spider: Any) -> Progress:
        """A feed that is new to the job gets the items that its earlier feeds haven't stored."""
        progress = self._progress.setdefault(
            target_of(template), Progress(self._earlier_feeds, self._earlier_feeds)
        )
        if "version_1_targets" in self._state and not progress.target:  # it left the numbers to Scrapy
            batch = getattr(spider, "state", {}).get("feed_batch_ids", {}).get(template, 1)
            progress.batch = max(progress.batch, batch)
        return progress

    def adopt(self, progress: Progress, output: Output) -> bool:
        """For a job that 0.1.0 began. True if the file has the only copy of its rows, and so must grow."""
        if progress.target or "version_1_targets" not in self._state:
            return False
        if target_of(output.uri) in self._state["version_1_targets"]:
            progress.target, progress.began_after, progress.base_size = target_of(output.uri), 0, 0
            return False
        return bool(self._state["has_unkept_rows"] and output.path and has_content(output.path))

    def begin(self, journal: Journal | None) -> None:
        """Catch up with the entries that came after the last pause. Raises OutputError, as `save` does."""
        run, state = self._run, self._state
        if journal:
            journal.waiting += state.get("waiting", ())
            journal.flush()
            journal.forget_revisions()
            journal.last_id = max(journal.last_id, state.get("last_id", 0))
            for old in journal.entries(state.get("last_id", 0)):
                new = run.steps.replay(run.step_names, old)
                if new.fate == DELIVERED or old.fate == DELIVERED:
                    new.fate, new.reason = old.fate, ""
                run.count(new, is_in_rejects=True)
        self._write(
            state | {"is_running": True, "is_finished": False, "has_lost_requests": self.has_lost_requests}
        )
        with suppress(OSError):
            self._reserve.write_bytes(bytes(min(_RESERVE_BYTES, shutil.disk_usage(self._folder).free // 4)))

    def release_reserve(self) -> None:
        """If the disk is full, make room for what it takes to pause: our state, and Scrapy's queue."""
        self._reserve.unlink(missing_ok=True)

    def snapshot(self) -> bytes:
        """What the crawl has learnt. Take it before the ending, which a resumed job goes through again."""
        run = self._run
        keys = self._state.get("keys", {}) | {
            name: k.deduplicator.state() for name, k in run.steps.kinds.items()
        }
        learnt = {
            "keys": keys,
            "tally": {each.name: getattr(run.tally, each.name) for each in dataclasses.fields(run.tally)},
            "columns": run.columns,
            "last_id": run.journal.last_id if run.journal else 0,
        }
        return pickle.dumps(learnt)

    def save(self, snapshot: bytes, *, is_finished: bool) -> None:
        """Of a finished job only the keys stay, as Scrapy's seen requests do, and the batch numbers."""
        run, learnt = self._run, pickle.loads(snapshot)
        self.release_reserve()
        if is_finished:
            self._forget_progress()
            self._write(
                {
                    "keys": learnt["keys"],
                    "version_1_keys": self._state.get("version_1_keys"),
                    "is_finished": True,
                }
            )
        else:
            rest = {
                "is_running": False,
                "is_finished": False,
                "has_lost_requests": self.has_lost_requests,
                "claims": run.claims,
                "waiting": run.journal.waiting if run.journal else [],
                "rejects": (str(run.rejects.path), run.rejects.count),
            }
            self._write(self._state | learnt | rest)
        self.save_progress()

    def save_progress(self) -> None:
        """If this fails, the job only has more to write again."""
        feeds = {name: dataclasses.asdict(each) for name, each in self._progress.items()}
        with suppress(OSError):
            if feeds:
                with replacing(self._progress_path) as file:
                    file.write(json.dumps({"version": FORMAT_VERSION, "feeds": feeds}).encode())
            else:
                self._progress_path.unlink(missing_ok=True)

    def _forget_progress(self) -> None:
        self._progress = {name: Progress(batch=p.batch) for name, p in self._progress.items() if p.batch > 1}

    def _restore(self, state: dict[str, Any]) -> None:
        run = self._run
        for name, value in state.get("tally", {}).items():
            setattr(run.tally, name, value)
        if "columns" in state:
            vars(run.columns).update(vars(state["columns"]))
        run.has_earlier_items = state["has_earlier_items"] = self.is_finished or state.get(
            "has_earlier_items", False
        )
        run.claims += state.get("claims", ())
        if "rejects" in state and run.options.rejects in (None, state["rejects"][0]):
            run.rejects.path, run.rejects.count = Path(state["rejects"][0]), state["rejects"][1]

        def restore_keys(kind: Kind) -> None:
            if keys := state.get("keys", {}).get(kind.name) or state.get("version_1_keys"):
                kind.deduplicator.restore(keys)

        run.steps.on_new_kind = restore_keys

    def _write(self, state: dict[str, Any]) -> None:
        with writing(self._state_path):
            self._folder.mkdir(parents=True, exist_ok=True)
            with replacing(self._state_path) as file:
                pickle.dump(FORMAT_VERSION, file)
                pickle.dump(state, file)

    def _load(self) -> dict[str, Any]:
        if not self._state_path.exists():
            return {}
        try:
            with self._state_path.open("rb") as file:
                if (version := pickle.load(file)) == 1:
                    return load_version_1(file, self._folder)
                if version != FORMAT_VERSION:
                    raise ValueError(
                        f"it has format {version}, and this release reads up to {FORMAT_VERSION}"
                    )
                state: dict[str, Any] = pickle.load(file)
        except Exception as error:  # A damaged pickle can raise anything.
            raise SettingsError(
                f"Can't resume from {self._state_path}: {error}. Use another JOBDIR."
            ) from None
        return state

    def _load_progress(self) -> dict[str, Progress]:
        try:
            feeds = json.loads(self._progress_path.read_bytes())["feeds"]
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, KeyError) as error:
            raise SettingsError(
                f"Can't resume from {self._progress_path}: {error}. Use another JOBDIR."
            ) from None
        return {name: Progress(**each) for name, each in feeds.items()}
