from workers.admin.home import HomePage
from workers.admin.monitor import MonitorPage

urlpatterns = [HomePage.at("", "home"), MonitorPage.at("monitor/", "monitor")]
