"""The view for each form that a result can take."""

from gptstudio.results.reading import Form
from gptstudio.ui.results.image import ImageView
from gptstudio.ui.results.json_tree import JsonTree
from gptstudio.ui.results.markdown import MarkdownPage
from gptstudio.ui.results.table import TableView

VIEWS: dict[Form, type[TableView | JsonTree | MarkdownPage | ImageView]] = {
    Form.TABLE: TableView,
    Form.TREE: JsonTree,
    Form.MARKDOWN: MarkdownPage,
    Form.IMAGE: ImageView,
}
