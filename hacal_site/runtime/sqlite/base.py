from collections.abc import Callable
from typing import Any

from django.db.backends.sqlite3 import base

from hacal_site.runtime.sqlite.wal import empty_wal


class DatabaseWrapper(base.DatabaseWrapper):
    """Empties the write-ahead log after each transaction that deletes, so that what was erased is in no file."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(self._watch_for_deletion)

    def _watch_for_deletion(self, execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        result = execute(sql, *arguments)
        if sql.startswith("DELETE") and all(callback != self._empty_wal for _, callback, *_ in self.run_on_commit):
            self.on_commit(self._empty_wal)
        return result

    def _empty_wal(self) -> None:
        empty_wal(self.settings_dict["NAME"])
