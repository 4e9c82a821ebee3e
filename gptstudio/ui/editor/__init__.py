"""The editor: open files, their colours, and the tabs that hold them."""
