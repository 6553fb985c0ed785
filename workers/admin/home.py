from studies.admin.page import StudyPage


class HomePage(StudyPage):
    template_name = "admin/study_page.html"
