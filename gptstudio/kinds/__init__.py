"""The kinds of tool that lie above the runtime."""
