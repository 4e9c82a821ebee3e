"""`gptstudio lsp`: the editor's guidance and checks for any editor, by the Language Server Protocol."""
