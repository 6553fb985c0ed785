"""The admin pages about the site itself: its health, and API tokens."""

from importlib.metadata import version
from typing import Any, cast

from django.conf import settings
from django.contrib import admin, messages
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from rest_framework.authtoken.admin import TokenProxy  # type: ignore[attr-defined]
from rest_framework.authtoken.models import Token

from hacal_site.http.health import check_parts
from studies.models import Study
from studies.services.design.links import end_links_of

# DRF's own page lists everybody's key.
admin.site.unregister([TokenProxy, User])


@admin.register(User)
class StaffAdmin(UserAdmin):
    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """The page that confirms a deletion gives only counts, since its list would print the user's key."""
        _, *rest = super().get_deleted_objects(objs, request)
        return [str(user) for user in objs], *rest

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        """A former superuser loses every study that they are not a member of."""
        super().save_model(request, obj, form, change)
        if "is_superuser" in form.changed_data and not obj.is_superuser:
            for link in end_links_of(obj, Study.objects.exclude(memberships__user=obj), request.user):
                messages.warning(request, f"{obj} belongs to {link.study}, so this link has ended: {link}.")


def system_page(request: HttpRequest) -> HttpResponse:
    context = {
        "title": "System",
        "parts": check_parts(),
        "version": version("hacal"),
        "domain": settings.DOMAIN,
        "debug": settings.DEBUG,
        "address": request.META["REMOTE_ADDR"],
    }
    return render(request, "admin/system/status.html", admin.site.each_context(request) | context)


def _made_at(own: QuerySet[Token]) -> str:
    return token.created.isoformat() if (token := own.first()) else ""


def token_page(request: HttpRequest) -> HttpResponse:
    """A key is shown once, to the person who has just made it. A superuser may revoke anybody's."""
    own = Token.objects.filter(user=request.user.pk)
    revocable = Token.objects.all() if request.user.is_superuser else own
    key = None
    if holder := request.POST.get("revoke"):
        get_object_or_404(revocable, user__username=holder).delete()
        messages.success(request, f"The token of {holder} is revoked.")
        return redirect(request.path)
    if "make" in request.POST:
        with transaction.atomic():
            # The form names the token that it replaces, so sending it again by a reload replaces nothing.
            if request.POST.get("replaces", _made_at(own)) != _made_at(own):
                messages.info(request, "Your token was already made, and still works. It is not shown again.")
                return redirect(request.path)
            own.delete()
            key = Token.objects.create(user=cast(User, request.user)).key
    context = {
        "title": "API token",
        "key": key,
        "made_at": _made_at(own),
        "holders": revocable.order_by("user__username").values("user__username", "created"),
    }
    return render(request, "admin/system/token.html", admin.site.each_context(request) | context)
