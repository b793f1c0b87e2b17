"""One address of a model: its limits, and how it has been faring."""

import asyncio
import socket
from collections.abc import Sequence
from time import monotonic
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from decert.config.roles import RoleSettings
from decert.errors import RateLimited, Unavailable, Unreachable

LONGEST_WAIT_SECONDS = 600

_CONNECT_SECONDS = 5
_SHORTEST_REST_SECONDS, _LONGEST_REST_SECONDS = 0.25, 30


class Replica:
    """The roles that share it share the lowest of their limits. `load` counts the calls that are bound for it."""

    def __init__(self, address: str | None, roles: Sequence[RoleSettings]) -> None:
        self.address = address
        self.concurrency = min(1 if role.provider == "nli" else role.concurrency for role in roles)
        self.slots = asyncio.Semaphore(self.concurrency)
        self.load = 0
        self.is_down = False
        self._seconds_a_request = max(60 / (role.requests_per_minute or float("inf")) for role in roles)
        self._seconds_a_token = max(60 / (role.tokens_per_minute or float("inf")) for role in roles)
        self._pacing = asyncio.Lock()
        self._knock: asyncio.Future[bool] | None = None
        self._next_request = self._next_token = self._rests_until = 0.0
        self._rest = _SHORTEST_REST_SECONDS

    @property
    def is_resting(self) -> bool:
        """It failed just now, so another replica is the better choice."""
        return monotonic() < self._rests_until

    async def pace(self, tokens: int) -> None:
        """Spreads calls evenly, since providers also enforce a minute's limit over single seconds."""
        async with self._pacing:
            while (wait := max(self._next_request, self._next_token) - monotonic()) > 0:
                await asyncio.sleep(wait)
            self._next_request = monotonic() + self._seconds_a_request
            self.count(tokens)

    def count(self, tokens: int) -> None:
        self._next_token = max(self._next_token, monotonic()) + tokens * self._seconds_a_token

    def note_answer(self) -> None:
        self.is_down, self._rest = False, _SHORTEST_REST_SECONDS

    def note_failure(self, error: Unavailable) -> None:
        self.is_down = isinstance(error, Unreachable)
        if not self.is_resting:  # calls that fail together count once
            self._rests_until = monotonic() + self._rest
            self._rest = min(2 * self._rest, _LONGEST_REST_SECONDS)
        if isinstance(error, RateLimited):  # that is said of all calls, and not of this one
            if error.retry_after is not None:
                self._rests_until = monotonic() + min(error.retry_after, LONGEST_WAIT_SECONDS)
            self._next_request = max(self._next_request, self._rests_until)

    async def connect(self) -> None:
        """A request to a machine that is off would hang for minutes."""
        parts = urlsplit(self.address or "")
        if not self.address or ({parts.scheme, "all"} & getproxies().keys() and not proxy_bypass(parts.netloc)):
            return
        if self._knock is None or self._knock.done():
            # On a thread, so that a busy loop cannot make it time out. Calls share one, to leave threads for litellm.
            port = parts.port or (443 if parts.scheme == "https" else 80)
            self._knock = asyncio.ensure_future(asyncio.to_thread(_accepts, parts.hostname, port))
        if not await asyncio.shield(self._knock):
            raise Unreachable


def _accepts(host: str | None, port: int) -> bool:
    try:
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except OSError:
        return False
    return True
