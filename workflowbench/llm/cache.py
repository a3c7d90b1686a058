"""Replies on disk, found by a hash of the model, the prompt, the sampling and the sample index."""

import contextlib
import dataclasses
import json
import logging
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from workflowbench.errors import refuse_newer
from workflowbench.llm.messages import Reply, ToolCall, Usage
from workflowbench.llm.privacy import Cipher, Masker

FORMAT_VERSION = 1
CACHE_FILE = "replies.sqlite"

_log = logging.getLogger(__name__)


class ReplyStore:
    """The replies that a model may reuse: its run's own and, on request, those in a shared folder.

    Nothing tells a client that a server has put other weights behind a name, so a reply is safe to
    reuse only within the run that paid for it.
    """

    def __init__(self, shared: Path | None, cipher: Cipher | None, mask: Masker) -> None:
        self._cipher, self._mask = cipher, mask
        self._own = ReplyCache(None, cipher)
        self._shared = ReplyCache(shared, cipher) if shared else None
        self._run: ReplyCache | None = None

    def start_run(self, folder: Path) -> None:
        """Forget the replies so far, and keep those to come in `folder` too."""
        self.close()
        self._run = ReplyCache(folder, self._cipher)

    def get(self, key: str) -> Reply | None:
        reply = self._own.get(key) or (self._run.get(key) if self._run else None)
        if reply is None and self._shared and (reply := self._shared.get(key)):
            reply = dataclasses.replace(reply, shared=True)
            self._keep(key, reply)
        return reply

    def put(self, key: str, reply: Reply) -> None:
        self._keep(key, reply)
        if self._shared:
            self._shared.put(key, reply)

    def close(self) -> None:
        """Close the files, and end the run."""
        for cache in filter(None, (self._own, self._run, self._shared)):
            cache.close()
        self._run = None

    def _keep(self, key: str, reply: Reply) -> None:
        # Run folders get passed around, so they hold nothing that the user wants masked.
        said = [
            reply.text,
            [[c.name, c.arguments] for c in reply.tool_calls],
            reply.provider_fields,
        ]
        is_safe = self._cipher or self._mask(said) == said
        if not (self._run and is_safe and self._run.put(key, reply)):
            self._own.put(key, reply)


class ReplyCache:
    """An SQLite file that processes can share. It is made on first use, and holds no prompts.

    With no folder it lasts until it is closed. If it cannot be used, a warning says so.
    """

    def __init__(self, folder: Path | None, cipher: Cipher | None = None) -> None:
        self._path = folder / CACHE_FILE if folder else None
        self._cipher = cipher
        self._connection: sqlite3.Connection | None = None
        self._has_failed = False

    def get(self, key: str) -> Reply | None:
        row = None
        with self._warning_of_failure():
            query = "SELECT reply FROM replies WHERE key = ?"
            if self._connection or not self._has_failed:
                row = self._database().execute(query, [self._stored(key)]).fetchone()
        if row is None:
            return None
        fields = json.loads(self._cipher.decrypt(row[0]) if self._cipher else row[0])
        fields["tool_calls"] = tuple(ToolCall(**call) for call in fields["tool_calls"])
        return Reply(**fields | {"usage": Usage(**fields["usage"]), "cached": True})

    def put(self, key: str, reply: Reply) -> bool:
        """Store the reply, and return whether that could be done."""
        if not self._has_failed:  # each try at a locked file would wait again
            text = json.dumps(dataclasses.asdict(reply))
            row = [self._stored(key), self._cipher.encrypt(text) if self._cipher else text]
            with self._warning_of_failure():
                self._database().execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", row)
        return not self._has_failed

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _stored(self, key: str) -> str:
        return self._cipher.digest(key) if self._cipher else key

    @contextlib.contextmanager
    def _warning_of_failure(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if not self._has_failed:
                where = self._path or "a temporary file"
                _log.warning("Going on without saving replies in %s: %s", where, error)
            self._has_failed = True

    def _database(self) -> sqlite3.Connection:
        if self._connection is None:
            if self._path:
                self._path.parent.mkdir(parents=True, exist_ok=True)
            # SQLite takes an empty name for a private, temporary file.
            name = self._path or ""
            database = sqlite3.connect(name, 30, isolation_level=None, check_same_thread=False)
            try:
                _prepare(database, name)
            except BaseException:
                database.close()
                raise
            self._connection = database
        return self._connection


def _prepare(database: sqlite3.Connection, name: Path | str) -> None:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > FORMAT_VERSION:
        refuse_newer(version, FORMAT_VERSION, name)
    # This does not wait for a lock; whoever holds one is making the same switch.
    with contextlib.suppress(sqlite3.OperationalError):
        database.execute("PRAGMA journal_mode = WAL")
    database.execute("PRAGMA synchronous = NORMAL")
    if not version:
        database.execute("CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT)")
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
