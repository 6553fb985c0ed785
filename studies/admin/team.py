from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import redirect

from studies.admin.page import FormPage, StudyPage
from studies.models import Role
from studies.services.access import has_role
from studies.services.team import set_role


class MemberForm(forms.Form):
    member = forms.ModelChoiceField(User.objects.filter(is_staff=True).order_by("username"), label="Member of staff")
    role = forms.TypedChoiceField(choices=Role.choices, coerce=lambda value: Role(int(value)), required=False)


class TeamPage(FormPage):
    title = "Team"
    template_name = "admin/lab/team.html"
    role_to_change = Role.OWNER

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        members = self.study.memberships.select_related("user").order_by("-role", "user__username")
        return super().get_context_data(members=members, **kwargs)

    def make_form(self, *sent: Any) -> MemberForm:
        return MemberForm(*sent)

    def submit(self, form: MemberForm) -> HttpResponse:
        set_role(self.study, form.cleaned_data["member"], form.cleaned_data["role"] or None, self.request.user)
        if not has_role(self.request.user, self.study, Role.VIEWER):
            return redirect("admin:index")
        return self.done("The team is changed.")


class LogPage(StudyPage):
    title = "Log"
    template_name = "admin/lab/log.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(rows=self.page_of(self.study.audit_entries.all()))
