"""Replies on disk, found by a hash of the model, the prompt, the sampling and the sample index."""

import contextlib
import dataclasses
import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from workflowbench.errors import WorkflowBenchError, refuse_newer
from workflowbench.llm.messages import Reply, ToolCall, Usage
from workflowbench.llm.privacy import Cipher

FORMAT_VERSION = 1
CACHE_FILE = "replies.sqlite"


class ReplyCache:
    """An SQLite file that processes can share. It is made on first use, and holds no prompts."""

    def __init__(self, folder: Path, cipher: Cipher | None = None) -> None:
        self._path = folder / CACHE_FILE
        self._cipher = cipher
        self._connection: sqlite3.Connection | None = None

    def get(self, key: str) -> Reply | None:
        with self._database() as database:
            query = "SELECT reply FROM replies WHERE key = ?"
            row = database.execute(query, [self._stored(key)]).fetchone()
        if row is None:
            return None
        fields = json.loads(self._cipher.decrypt(row[0]) if self._cipher else row[0])
        fields["tool_calls"] = tuple(ToolCall(**call) for call in fields["tool_calls"])
        return Reply(**fields | {"usage": Usage(**fields["usage"]), "cached": True})

    def put(self, key: str, reply: Reply) -> None:
        text = json.dumps(dataclasses.asdict(reply))
        row = [self._stored(key), self._cipher.encrypt(text) if self._cipher else text]
        with self._database() as database:
            database.execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", row)

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _stored(self, key: str) -> str:
        return self._cipher.digest(key) if self._cipher else key

    @contextlib.contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            self._connection = self._connection or self._open()
            yield self._connection
        except (sqlite3.Error, OSError) as error:
            raise WorkflowBenchError(
                f"cannot use the reply cache {self._path}: {error}; if it is damaged, delete it"
            ) from error

    def _open(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self._path, 30, isolation_level=None, check_same_thread=False)
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            database.close()
            refuse_newer(version, FORMAT_VERSION, self._path)
        # This does not wait for a lock; whoever holds one is making the same switch.
        with contextlib.suppress(sqlite3.OperationalError):
            database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = NORMAL")
        database.execute("CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT)")
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        return database
