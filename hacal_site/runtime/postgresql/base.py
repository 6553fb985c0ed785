import selectors

from django.db.backends.postgresql import base


class DatabaseWrapper(base.DatabaseWrapper):
    def is_usable(self) -> bool:
        """Django's health check, without the query that it would add to every request.

        An idle connection has nothing to read, unless the server has said goodbye.
        """
        if self.connection is None or self.connection.closed:
            return False
        with selectors.PollSelector() as selector:
            selector.register(self.connection, selectors.EVENT_READ)
            return not selector.select(timeout=0)
