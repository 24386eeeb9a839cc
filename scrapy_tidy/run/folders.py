"""Where a run keeps the files that no setting names: its journal and its rejects."""

import getpass
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryFile, gettempdir

DATA_FOLDER = Path(".scrapy")


def writable_folder(data_folder: Path) -> Path:
    """The project's data folder, or a temporary one in its place if the project is read-only."""
    with suppress(OSError):
        nearest = next(each for each in (data_folder / "tidy" / "x").absolute().parents if each.exists())
        TemporaryFile(dir=nearest).close()  # permissions alone don't tell
        return data_folder
    spare = spare_folder()
    spare.mkdir(mode=0o700, exist_ok=True)
    spare.chmod(0o700)  # fails if someone else has made it
    return spare


def spare_folder() -> Path:
    try:
        user = safe_name(getpass.getuser())
    except KeyError, OSError:  # A container's user may have no name.
        user = "user"
    return Path(gettempdir(), f"scrapy-tidy-{user}")


def run_file(data_folder: Path, kind: str, name: str, suffix: str) -> Path:
    """A path that no other run has."""
    stamp = f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{token_hex(3)}"
    return data_folder / "tidy" / kind / f"{safe_name(name)}-{stamp}{suffix}"


def safe_name(name: str) -> str:
    return re.sub(r"[^\w.-]", "_", name)
