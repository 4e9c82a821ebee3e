"""The window's features. Each is a package beside this file, with one `contribute(app)`.

Tabs come in this order. While it contributes, a feature can look up the commands of those above it.
"""

FEATURES = (
    "tree",
    "editor",
    "files",
    "form",
    "parameters",
    "console",
    "chat",
    "services",
    "problems",
    "testing",
    "debugger",
    "changes",
    "provider",
    "needs",
    "sandbox",
    "bundle",
    "guidance",
    "search",
    "registries",
    "environments",
    "mcp",
    "servers",
    "openapi",
    "settings",
    "models",
    "credentials",
    "manual",
    "welcome",
    "help",
)
