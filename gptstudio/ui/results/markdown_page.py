"""A result as Markdown, with find, copy and save."""

from gptstudio.results.reading import Reading
from gptstudio.ui.results.markdown import MarkdownView
from gptstudio.ui.results.page import Page
from gptstudio.ui.widgets.basic import column, icon_button
from gptstudio.ui.widgets.text_find_bar import TextFindBar


class MarkdownPage(Page):
    def __init__(self) -> None:
        super().__init__()
        self._text = ""
        self._view = MarkdownView("The formatted text")
        self.find_bar = find_bar = TextFindBar(self._view)
        self.tools = [
            icon_button("search", "Find in the text", find_bar.begin),
            icon_button("copy", "Copy it as Markdown", lambda: self.copy_text([self._text])),
            icon_button("save", "Save it as Markdown", self._save),
        ]
        self.setLayout(column(self.banner, self._view, find_bar, spacing=0))
        self.setFocusProxy(self._view)

    def show_reading(self, reading: Reading) -> None:
        if (text := reading.markdown) is not self._text:
            self._text = text
            self._view.show_markdown(text)

    def _save(self) -> None:
        self.save_as("Save as Markdown", "result.md", [self._text.encode()])
