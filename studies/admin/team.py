from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect

from studies.admin.page import FormPage, StudyPage
from studies.models import Role
from studies.services.access import has_role
from studies.services.design.links import end_link, links_to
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
        links = links_to(self.study) if self.can_change else []
        return super().get_context_data(members=members, links=links, **kwargs)

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if "end_link" not in request.POST:
            return super().post(request)
        for link in links_to(self.study):
            if link.key == request.POST["end_link"]:
                end_link(link, request.user)
        return self.done("The link is ended.")

    def make_form(self, *sent: Any) -> MemberForm:
        return MemberForm(*sent)

    def submit(self, form: MemberForm) -> HttpResponse:
        member = form.cleaned_data["member"]
        for link in set_role(self.study, member, form.cleaned_data["role"] or None, self.request.user):
            messages.warning(self.request, f"{member} belongs to {link.study}, so this link has ended: {link}.")
        if not has_role(self.request.user, self.study, Role.VIEWER):
            return redirect("admin:index")
        return self.done("The team is changed.")


class LogPage(StudyPage):
    title = "Log"
    template_name = "admin/lab/log.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(rows=self.page_of(self.study.audit_entries.all()))
