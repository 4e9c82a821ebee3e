"""The menus are short, and what has left them is still within reach."""

from PySide6.QtWidgets import QListWidget, QMenu


def items_of(menu):
    return [action for action in menu.actions() if not action.isSeparator()]


def test_no_menu_has_over_15_items(app):
    counts = {menu.title(): len(items_of(menu)) for menu in app.window.menuBar().findChildren(QMenu)}
    assert {"&File", "&Debug", "Share"} <= set(counts)
    assert {title: count for title, count in counts.items() if count > 15} == {}


def test_the_palette_opens_a_page_of_settings(app):
    app.press("Ctrl+Shift+P")
    app.dialog()
    app.type("credentials")
    app.press("Return")
    assert app.find("Pages", QListWidget, app.settings_window()).currentItem().text() == "Credentials"


def test_the_key_of_a_command_in_a_submenu_works(app):
    app.open_text("Name: saw")
    app.go_to(1)
    app.press("Ctrl+/")
    assert app.text.startswith("# Name: saw")
