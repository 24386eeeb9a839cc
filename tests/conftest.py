import pytest

from tests.crawling import Crawls, serving
from tests.redis_server import running_redis
from tests.runs.engine import Engine


@pytest.fixture
def site():
    with serving() as server:
        yield server


@pytest.fixture
def crawl(tmp_path, site):
    return Crawls(tmp_path, site)


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    """Rejects files and spools default to the working folder."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _closing_engines():
    yield
    while Engine.made:
        Engine.made.pop().close()


@pytest.fixture
def redis_server(tmp_path_factory):
    with running_redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(params=["sqlite", "redis"])
def store(request, tmp_path):
    """The URI of an empty dedup store of each kind."""
    is_redis = request.param == "redis"
    return request.getfixturevalue("redis_server").url if is_redis else f"sqlite:///{tmp_path}/keys.db"
