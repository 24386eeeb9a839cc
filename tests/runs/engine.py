"""A run that a test can look into, and end when it likes."""

from scrapy_tidy.errors import OutputError
from scrapy_tidy.run.ending import Ending
from scrapy_tidy.run.entry import Entry
from scrapy_tidy.run.records import deliver_records
from scrapy_tidy.run.run import Run
from scrapy_tidy.run.steps import NORMALIZE


class Engine(Run):
    made = []  # A fixture closes them after each test.

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.made.append(self)

    @classmethod
    def for_files(cls, options):
        return cls(options, has_clock=False)

    def clean(self, record, page=None):
        """One value at a time, as `Tidy.clean` reads them."""
        self.columns.typed_as_wholes = False
        entry = Entry(record, page)
        self.steps.apply([NORMALIZE], entry)
        return entry.record

    def run(self, records, page=None):
        self.ending = Ending(self)
        self.open_store()
        for entry in deliver_records(self, self.ending, records, page):
            yield entry.record
        self.rejects.close()

    def commit(self):
        if not self.rejects.problem:
            self.commit_keys()
        self.close()
        if self.history and self.history.problem:
            raise OutputError(self.history.problem)
