from workers.admin.home import HomePage
from workers.admin.monitor import MonitorPage
from workers.admin.results_page import CancelJob, ResultFile, ResultsPage
from workers.admin.validation import ValidationPage

urlpatterns = [
    HomePage.at("", "home"),
    MonitorPage.at("monitor/", "monitor"),
    ResultsPage.at("results/", "results"),
    CancelJob.at("results/jobs/<int:pk>/cancel/", "cancel_job"),
    ResultFile.at("results/jobs/<int:pk>/<name>", "result_file"),
    ValidationPage.at("results/validate/<int:pk>/", "validate"),
]
