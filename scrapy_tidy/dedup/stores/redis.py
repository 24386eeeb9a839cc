"""Keys in Redis, for workers on many machines.

A run lives while it subscribes to a channel of its own: Redis ends that as soon as the connection closes.
Times are the server's, so the workers' clocks don't matter.
"""

from math import ceil
from urllib.parse import urlsplit

from redis import ConnectionError as ConnectionLost
from redis import Redis, ResponseError
from redis.backoff import NoBackoff
from redis.retry import Retry

from scrapy_tidy.dedup.stores import base
from scrapy_tidy.dedup.stores.base import CONTENT_SIZE, KEY_SIZE, ROW_SIZE, RUN_SIZE, Terms
from scrapy_tidy.errors import SettingsError

_TIMEOUT_SECONDS = 5
_UNSUBSCRIBED = "the connection that held the claims was lost"

# A stored value is the content digest, the time in microseconds, a space, and the run.
# A claim's value is the run, and then the content digest.
_START = f"""
    local rows, prefix, run, ttl = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])
    local clock = redis.call('TIME')
    local now = clock[1] * 1000000 + clock[2]
    local function delivered(known, content)
        if not known then return '{base.NEW}' end
        local stored, stored_by = string.match(known, '(%d+) (%w+)', {CONTENT_SIZE + 1})
        stored = tonumber(stored)
        if stored_by == run or (ttl > 0 and stored + ttl * 1000 <= now) then return '{base.NEW}' end
        return string.sub(known, 1, {CONTENT_SIZE}) == content and '{base.SAME}' or '{base.OTHER}', stored
    end
"""
_EACH_ROW = f"""
    for at = 1, #rows, {ROW_SIZE} do
        local key = string.sub(rows, at, at + {KEY_SIZE - 1})
        local content = string.sub(rows, at + {KEY_SIZE}, at + {ROW_SIZE - 1})
        local record, claim = prefix .. 'key:' .. key, prefix .. 'claim:' .. key
"""
_CLAIM = f"""{_START}
    local began, emit_changed, twins = tonumber(ARGV[5]), ARGV[6] == '1', ARGV[7]
    local verdicts, living = {{}}, {{}}
    local function lives(other)
        if living[other] == nil then
            living[other] = redis.call('PUBSUB', 'NUMSUB', prefix .. 'run:' .. other)[2] > 0
        end
        return living[other]
    end
    local function is_anothers(claimed)
        local owner = claimed and string.sub(claimed, 1, {RUN_SIZE})
        return owner and owner ~= run and lives(owner)
    end
    local function judge(record, claim, content, twin)
        local known, claimed, twin_known, twin_claimed = unpack(
            redis.call('MGET', record, claim, prefix .. 'key:' .. twin, prefix .. 'claim:' .. twin)
        )
        local verdict, stored = delivered(known, content)
        if verdict == '{base.SAME}' then return verdict end
        if delivered(twin_known, content) == '{base.SAME}' then return '{base.AS_TWIN}' end
        if is_anothers(twin_claimed) and string.sub(twin_claimed, {RUN_SIZE + 1}) == content then
            return '{base.TAKEN}'
        end
        if stored and (stored > began or not emit_changed) then return verdict end
        if is_anothers(claimed) then return '{base.TAKEN}' end
        redis.call('SET', claim, run .. content, 'EX', {base.CLAIM_SECONDS})
        return '{base.NEW}'
    end
    if not lives(run) then return redis.error_reply('ERR {_UNSUBSCRIBED}') end
    {_EACH_ROW}
        local twin = string.sub(twins, #verdicts * {KEY_SIZE} + 1, (#verdicts + 1) * {KEY_SIZE})
        verdicts[#verdicts + 1] = judge(record, claim, content, twin)
    end
    return table.concat(verdicts)
"""
_LOOK_UP = f"""{_START}
    local verdicts = {{}}
    {_EACH_ROW}
        verdicts[#verdicts + 1] = (delivered(redis.call('GET', record), content))
    end
    return table.concat(verdicts)
"""
_COMMIT = f"""{_START}
    local stamp = string.format('%.0f %s', now, run)
    {_EACH_ROW}
        redis.call('SET', record, content .. stamp)
        if ttl > 0 then redis.call('PEXPIRE', record, ARGV[4]) end
        redis.call('DEL', claim)
    end
"""


class RedisStore:
    def __init__(self, uri: str, terms: Terms) -> None:
        try:
            if uri.count("@") != urlsplit(uri).netloc.count("@"):
                raise ValueError
            self._redis = Redis.from_url(
                uri,
                socket_timeout=_TIMEOUT_SECONDS,
                socket_connect_timeout=_TIMEOUT_SECONDS,
                retry=Retry(NoBackoff(), 0),
                protocol=2,  # a server that doesn't know HELLO would quote the password back
            )
            self._redis.connection_pool.make_connection()  # checks the URL's options, and opens nothing
        except TypeError, ValueError:  # its message may hold a part of the password
            raise SettingsError(
                "TIDY_DEDUP_STORE is not a valid Redis URL. Percent-encode any / ? # & [ ] in its password."
            ) from None
        self._terms, self._prefix = terms, f"tidy:{terms.namespace}:"
        self._arguments: list[str | int] = [self._prefix, terms.run, ceil((terms.ttl or 0) * 1000)]
        self._presence = self._redis.pubsub()
        self._scripts = {text: self._redis.register_script(text) for text in (_LOOK_UP, _CLAIM, _COMMIT)}

    def open(self) -> int:
        name = f"{self._prefix}format"
        self._redis.setnx(name, base.FORMAT_VERSION)
        found = self._redis.get(name) or b""
        if (version := int(found) if found.isdigit() else 0) not in base.KNOWN_FORMATS:
            return version
        seconds, microseconds = self._redis.time()
        self._began = seconds * 1_000_000 + microseconds
        self._subscribe()
        self.claim(b"", b"")  # a server that forbids scripts or channels says so now
        return version

    def look_up(self, rows: bytes) -> str:
        return self._run(_LOOK_UP, rows)

    def claim(self, rows: bytes, twins: bytes) -> str:
        return self._run(_CLAIM, rows, twins)

    def commit(self, rows: bytes) -> None:
        self._run(_COMMIT, rows)

    def close(self) -> None:
        self._presence.close()
        self._redis.close()

    def _run(self, text: str, rows: bytes, twins: bytes = b"") -> str:
        """A dropped connection is made again, once for each call. Any script can safely run twice."""
        script = self._scripts[text]
        arguments: list[bytes | str | int] = [
            rows,
            *self._arguments,
            self._began,
            int(self._terms.emit_changed),
            twins,
        ]
        try:
            answer = script(args=arguments)
        except (ConnectionLost, ResponseError) as error:
            if isinstance(error, ResponseError) and _UNSUBSCRIBED not in str(error):
                raise
            self._subscribe()
            answer = script(args=arguments)
        return str(answer or b"", "ascii")

    def _subscribe(self) -> None:
        self._presence.close()
        self._presence.subscribe(f"{self._prefix}run:{self._terms.run}")
        self._presence.get_message(timeout=_TIMEOUT_SECONDS)
