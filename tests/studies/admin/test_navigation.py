from studies.admin.navigation import navigation


def current(tabs):
    return [tab.label for tab in tabs if tab.is_current]


def test_a_page_is_under_its_own_tab_and_group(study, at):
    for path, group, page in [
        (at("home"), "Overview", []),
        (at("clone"), "Overview", []),
        (at("upload"), "Design", ["Items"]),
        (at("participant", "p-1"), "Run", ["Participants"]),
        (at("export"), "Results", ["Export"]),
    ]:
        tabs = navigation(study, path)
        assert (current(tabs.groups), current(tabs.pages)) == ([group], page)
