"""The pages of one study, under /admin/study/SLUG/."""

from studies.admin import bonuses, export, people, prolific, recruiter, study_pages, team
from studies.admin.design import answer_format, arms, items, procedure
from workers.admin import home, monitor, results_page, validation

app_name = "lab"
urlpatterns = [
    home.HomePage.at("", "home"),
    study_pages.SettingsPage.at("settings/", "settings"),
    answer_format.AnswerFormatPage.at("answers/", "answers"),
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
    arms.FactorsPage.at("arms/factors/", "factors"),
    arms.VariationPage.at("arms/variation/", "variation"),
    arms.ArmPage.at("arms/<int:pk>/", "arm"),
    arms.Preview.at("arms/<int:pk>/preview/", "preview"),
    procedure.ProcedurePage.at("procedure/", "procedure"),
    procedure.BlockPage.at("procedure/block/", "block"),
    procedure.QuestionnairePage.at("procedure/questionnaire/", "questionnaire"),
    procedure.BuiltInPage.at("procedure/built-in/", "built_in"),
    procedure.QuestionPage.at("procedure/question/", "question"),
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
