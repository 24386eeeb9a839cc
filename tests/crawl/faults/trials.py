"""One trial: a crawl meets a fault, and its user runs it again, and follows any advice, until it succeeds."""

import random
import re
import shutil
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

import scrapy

from tests.crawl.faults.project import product
from tests.sqlite import query

SIGNALS = ("SIGKILL", "SIGTERM", "SIGINT", "SIGINT SIGINT")
FAULTS = (*SIGNALS, "SIGKILL", "full disk", "full disk", "limit", "gate", "503", "invalid")
HAS_CREATE_MODE = scrapy.version_info >= (2, 20)
EARLIER = range(1000, 1200)  # what the last good run delivered
_TRANSFORM = '{"transformations": [{"sql": "SELECT * FROM {{$0}}"}], "outputs": [{"path": "out.jsonl"}]}'
_GZIP = "scrapy.extensions.postprocessing.GzipPlugin"


@dataclass
class Trial:
    fault: str
    item: int | None = None  # its moment, as the spider counts
    step: int | None = None
    room: int = 0
    formats: tuple[str, ...] = ("jsonl",)  # with none, a transform is the only output
    mode: str = "overwrite"
    batch: int = 0
    holding: str = ""  # "sort" or "merge"
    has_store: bool = False
    has_job: bool = False
    has_earlier_run: bool = False

    @classmethod
    def from_seed(cls, seed):
        rng = random.Random(seed)
        mode = rng.choice(["overwrite", "overwrite", "append", "append", "create"])
        formats = (
            ["jsonl", "csv"] if mode == "append" else ["jsonl", "csv", "json", "xlsx", "xml", "jsonl.gz"]
        )
        trial = cls(
            fault=rng.choice(FAULTS),
            **rng.choice([{"item": rng.randint(1, 600)}, {"step": rng.randint(1, 16)}]),
            room=rng.randint(12_000, 60_000),
            formats=tuple(rng.sample(formats, rng.choice([1, 1, 2]))),
            mode=mode if mode != "create" or HAS_CREATE_MODE else "overwrite",
            batch=rng.choice([0, 0, 0, 130]),
            holding=rng.choice(["", "", "sort", "merge"]),
            has_store=rng.random() < 0.5,
            has_job=rng.random() < 0.5,
            has_earlier_run=mode != "create" and rng.random() < 0.7,
        )
        if rng.random() < 0.08:
            trial.formats, trial.mode, trial.batch, trial.holding = (), "overwrite", 0, ""
        if trial.fault == "limit":  # Without a job, a limit is no fault.
            trial.has_job = True
        return trial

    @property
    def patterns(self):
        return [f"out{'-?' * bool(self.batch)}.{format}" for format in self.formats or ["jsonl"]]

    def settings(self, mode):
        settings = {"FEEDS": {}}
        for format in self.formats:
            name, _, gzip = format.partition(".")
            feed = {"format": name, "batch_item_count": self.batch}
            feed |= {"mode": mode} if HAS_CREATE_MODE else {"overwrite": mode == "overwrite"}
            feed |= {"postprocessing": [_GZIP]} if gzip else {}
            settings["FEEDS"][f"out{'-%(batch_id)d' * bool(self.batch)}.{format}"] = feed
        if not self.formats:
            settings["TIDY_TRANSFORM"] = "transform.yaml"
        if self.holding:
            settings |= {"TIDY_SORT": "-n"} if self.holding == "sort" else {"TIDY_DEDUP_KEEP": "merge"}
        if self.has_store:
            settings["TIDY_DEDUP_STORE"] = "sqlite:///keys.db"
        return settings | {"TIDY_DEDUP_KEYS": "n"}


class User:
    """Goes through a trial, and checks the promises after each run. `runs` has each one's result."""

    def __init__(self, trial, project):
        self.trial, self.project, self.runs = trial, project, []
        self._mode, self._has_started_over = trial.mode, False
        self._wanted = list(project.site.numbers)
        self._earlier = list(EARLIER) if trial.has_earlier_run else []

    def get_the_data(self):
        (self.project.folder / "transform.yaml").write_text(_TRANSFORM)
        if self._earlier:
            self._deliver_earlier_rows()
        self._crawl_with_the_fault()
        while not self._is_delivered():
            self._check_earlier_rows()
            assert len(self.runs) < 4, "Running it again, as advised, doesn't help."
            self._follow_advice(self.runs[-1].log)
            self._crawl()
        self._follow_advice(self.runs[-1].log)
        self._check_delivery()

    def _deliver_earlier_rows(self):
        site = self.project.site
        site.numbers = self._earlier
        result = self.project.crawl(settings=self.trial.settings(self._mode))
        assert result.code == 0, result.log
        site.numbers = self._wanted

    def _crawl_with_the_fault(self):
        trial, site = self.trial, self.project.site
        if trial.fault == "limit":
            self._crawl({"CLOSESPIDER_ITEMCOUNT": trial.item or trial.step})
        elif trial.fault == "gate":
            self._crawl({"TIDY_GATES": {"min_items": 10_000}})
        elif trial.fault in ("503", "invalid"):
            site.trouble = trial.fault
            self._crawl()
            site.trouble = None
        else:
            self._crawl(fault=trial.fault, item=trial.item, step=trial.step, room=trial.room)

    def _crawl(self, settings=None, **fault):
        job = {"JOBDIR": "job"} if self.trial.has_job else {}
        settings = self.trial.settings(self._mode) | job | (settings or {})
        self.runs.append(self.project.crawl(settings=settings, **fault))

    def _follow_advice(self, log):
        if "Overwrite it with -O" in log:
            self._mode = "overwrite"
        has_lowered_the_gate = self.trial.fault == "gate" and self.trial.item
        if "delete job and run it again" in log and not has_lowered_the_gate:
            shutil.rmtree(self.project.folder / "job")
            self._has_started_over = True
        for first, format in re.findall(r"out-(\d)(\S+) and any later batches", log):
            for path in self.project.folder.glob(f"out-[{first}-9]{format}"):
                path.unlink()

    def _is_delivered(self):
        code, log = self.runs[-1]
        if code < 0 and self._mode != "append" and self._count_keys() > len(self._earlier):
            return True  # It was killed after its last step, which is to commit the keys.
        return code == 0 and "The job is paused" not in log

    def _count_keys(self):
        if not self.trial.has_store:
            return 0
        return query(self.project.folder / "keys.db", "SELECT count(stored) FROM tidy_keys")[0][0]

    def _check_earlier_rows(self):
        """Only a whole delivery may take their place."""
        for format in self.trial.formats or ["jsonl"]:
            found = set()
            for path in self.project.folder.glob(f"out*.{format}"):
                found |= self._numbers_in(path)
            assert found >= set(self._earlier) or (self._mode != "append" and found >= set(self._wanted))

    def _numbers_in(self, path):
        """A run that has failed may have left a torn file."""
        if self._mode == "append":
            text = path.read_text(errors="replace")
            return {number for number in self._earlier if f"Mug {number}" in text}
        with suppress(Exception):
            return set(self.project.numbers(path.name))
        return set()

    def _check_delivery(self):
        trial, appends = self.trial, self._mode == "append"
        is_one_run = not appends or len(self.runs) == 1 or (trial.has_job and not self._has_started_over)
        knows_its_rows = trial.has_store and not trial.has_job and trial.fault not in ("SIGKILL", "full disk")
        for pattern in trial.patterns:
            rows = self.project.rows(pattern)
            counts = Counter(int(row["n"]) for row in rows)
            assert sorted(counts) == self._wanted + self._earlier * appends, f"{pattern} lacks rows"
            if is_one_run:
                assert len(counts) == len(rows), f"{pattern} repeats rows"
            elif knows_its_rows:  # A row whose date has been mended comes again, as a change.
                assert len({(row["n"], row["date"]) for row in rows}) == len(rows), f"{pattern} repeats rows"
            for row in rows:
                whole = product(int(row["n"]))
                assert (row["name"], float(row["weight"])) == (whole["name"], whole["weight"])
            if is_one_run and not trial.batch and pattern != "out.xml":  # These can be written again.
                assert {str(row["date"])[:10] for row in rows} == {"2026-04-03", "2026-02-25"}
            if trial.holding == "sort" and not appends:
                assert list(counts) == self._wanted[::-1]

    def story(self):
        runs = (f"--- exit {code}\n{log.partition('Spider opened')[2] or log}" for code, log in self.runs)
        return "\n".join([repr(self.trial), *runs])
