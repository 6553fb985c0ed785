from studies.admin import arms, bonuses, export, items, people, prolific, team
from studies.admin import study_pages as design

urlpatterns = [
    design.SettingsPage.at("settings/", "settings"),
    design.TextsPage.at("texts/", "texts"),
    design.Printout.at("printout/", "printout"),
    design.ClonePage.at("clone/", "clone"),
    design.StudyFileDownload.at("design.zip", "study_file"),
    design.DeletePage.at("delete/", "delete"),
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
    people.ParticipantsPage.at("participants/", "participants"),
    people.ParticipantPage.at("participants/<slug:pseudonym>/", "participant"),
    prolific.ProlificPage.at("prolific/", "prolific"),
    bonuses.BonusesPage.at("bonuses/", "bonuses"),
    bonuses.BonusListPage.at("bonuses/<int:pk>/", "bonus_list"),
    export.ExportPage.at("export/", "export"),
    team.TeamPage.at("team/", "team"),
    team.LogPage.at("log/", "log"),
]
