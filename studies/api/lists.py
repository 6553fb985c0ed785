"""Paging and filtering, for every list."""

from typing import Any

from django.db.models import QuerySet
from django_filters.rest_framework import DjangoFilterBackend
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.pagination import Cursor, CursorPagination
from rest_framework.request import Request
from rest_framework.views import APIView


class Pages(CursorPagination):
    ordering = "pk"
    page_size = 1000
    page_size_query_param = "page_size"
    max_page_size = 10_000
    page_size_query_description = f"Rows on a page: {page_size:,} unless given, and at most {max_page_size:,}."

    def decode_cursor(self, request: Request) -> Cursor | None:
        cursor = super().decode_cursor(request)
        if cursor and cursor.position is not None and not str(cursor.position).isdecimal():
            raise NotFound(self.invalid_cursor_message)
        return cursor


class NewestFirst(Pages):
    ordering = "-pk"


class Filters(DjangoFilterBackend):
    def filter_queryset(self, request: Request, queryset: QuerySet[Any], view: APIView) -> QuerySet[Any]:
        """A misspelt filter is refused, since ignoring it would return every row as a match."""
        filterset = self.get_filterset_class(view, queryset)
        known = [*(filterset.base_filters if filterset else []), "cursor", "page_size", "format"]
        if unknown := request.query_params.keys() - known:
            raise ValidationError(dict.fromkeys(sorted(unknown), f"Not a parameter here. Use {', '.join(known)}."))
        return super().filter_queryset(request, queryset, view) if request.query_params else queryset
