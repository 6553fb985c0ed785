from studies.admin.page import StudyPage


class MonitorPage(StudyPage):
    template_name = "admin/study_page.html"
