"""A limit on entries from one address. It is high enough for a classroom, or 500 people behind one proxy.

Each process counts for itself, in memory, so that entry depends on no other service and no address is stored.
"""

import time

from django.core.cache.backends.locmem import LocMemCache
from django.http import HttpRequest

from studies.models import Study

ENTRIES = 1000
SECONDS = 600

counts = LocMemCache("survey entries", {"OPTIONS": {"MAX_ENTRIES": 10_000}})


def allows_entry(request: HttpRequest, study: Study) -> bool:
    key = str(hash((study.created_at, request.META.get("REMOTE_ADDR"), time.time() // SECONDS)))
    counts.add(key, 0, timeout=2 * SECONDS)
    return counts.incr(key) <= ENTRIES
