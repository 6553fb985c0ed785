"""The pages of one study, under /admin/study/SLUG/."""

from studies.admin import arms, bonuses, export, items, people, prolific, recruiter, study_pages, team
from workers.admin import home, monitor, results_page, validation

app_name = "lab"
urlpatterns = [
    home.HomePage.at("", "home"),
    study_pages.SettingsPage.at("settings/", "settings"),
    study_pages.TextsPage.at("texts/", "texts"),
    study_pages.Printout.at("printout/", "printout"),
    study_pages.ClonePage.at("clone/", "clone"),
    study_pages.StudyFileDownload.at("design.zip", "study_file"),
    study_pages.DeletePage.at("delete/", "delete"),
    items.ItemsPage.at("items/", "items"),
    items.UploadPage.at("items/upload/", "upload"),
    items.NormingPage.at("items/norming/", "norming"),
    items.RewordPage.at("items/reword/", "reword"),
    items.ItemPage.at("items/<int:pk>/", "item"),
    items.ItemImage.at("items/<int:pk>/image", "item_image"),
    arms.ArmsPage.at("arms/", "arms"),
    arms.ArmPage.at("arms/add/", "add_arm"),
    arms.ArmPage.at("arms/<int:pk>/", "arm"),
    arms.Preview.at("arms/<int:pk>/preview/", "preview"),
    monitor.MonitorPage.at("monitor/", "monitor"),
    people.ParticipantsPage.at("participants/", "participants"),
    people.ParticipantPage.at("participants/<slug:pseudonym>/", "participant"),
    prolific.ProlificPage.at("prolific/", "prolific"),
    recruiter.RecruiterPage.at("recruiter/", "recruiter"),
    bonuses.BonusesPage.at("bonuses/", "bonuses"),
    bonuses.BonusListPage.at("bonuses/<int:pk>/", "bonus_list"),
    results_page.ResultsPage.at("results/", "results"),
    results_page.CancelJob.at("results/jobs/<int:pk>/cancel/", "cancel_job"),
    results_page.ResultFile.at("results/jobs/<int:pk>/<name>", "result_file"),
    validation.ValidationPage.at("results/validate/<int:pk>/", "validate"),
    export.ExportPage.at("export/", "export"),
    team.TeamPage.at("team/", "team"),
    team.LogPage.at("log/", "log"),
]
