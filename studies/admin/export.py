from typing import Any

from django.http import FileResponse, HttpRequest, HttpResponseBase, StreamingHttpResponse

from studies.admin.page import StudyPage
from studies.models import Role
from studies.services.data import exports
from studies.services.data.export_tables import Export, exported_trials


class ExportPage(StudyPage):
    title = "Export"
    template_name = "admin/lab/export.html"
    role_to_change = Role.VIEWER

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        tables = Export(self.study, exported_trials(self.study), restricted=True).tables
        return super().get_context_data(
            may_export_restricted=exports.may_export_restricted(self.request.user, self.study),
            tables=[(name.replace("_", " "), columns) for name, columns in tables.items() if name != "excluded_trials"],
        )

    def post(self, request: HttpRequest) -> HttpResponseBase:
        restricted = request.POST.get("contents") == "restricted"
        name = (
            f"{self.study.slug}{'-simulated' * self.study.is_simulated}-{'restricted' if restricted else 'shareable'}"
        )
        if request.POST.get("format") == "xlsx":
            book = exports.workbook(self.study, request.user, restricted=restricted)
            return FileResponse(book, as_attachment=True, filename=f"{name}.xlsx")
        archive = exports.csv_archive(self.study, request.user, restricted=restricted)
        disposition = f'attachment; filename="{name}.zip"'
        return StreamingHttpResponse(archive, "application/zip", headers={"Content-Disposition": disposition})
