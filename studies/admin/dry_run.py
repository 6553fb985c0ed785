import hashlib
from collections.abc import Sequence
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.forms import BaseForm
from django.http import HttpResponse

from studies.admin.page import FormPage
from studies.models import Role

LISTED = 100


class DryRunPage(FormPage):
    """Shows what an import would do, and does it only when the very same input comes back confirmed."""

    role_to_read = Role.EDITOR

    def is_confirmed(self, form: BaseForm) -> bool:
        return self.request.POST.get("confirm") == _digest(form)

    def show_dry_run(
        self, form: BaseForm, problems: Sequence[object] = (), count: int = 0, **context: Any
    ) -> HttpResponse:
        digest = "" if problems else _digest(form)
        return self.show(
            form, problems=problems[:LISTED], problem_count=count or len(problems), digest=digest, **context
        )


def _digest(form: BaseForm) -> str:
    digest = hashlib.sha256()
    for value in form.cleaned_data.values():
        for chunk in value.chunks() if isinstance(value, UploadedFile) else [str(value).encode()]:
            digest.update(chunk)
    return digest.hexdigest()
