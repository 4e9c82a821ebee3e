"""The tree of registries, folders, files and tools."""
