"""Text, JSON, JSON Schema and YAML: reading, writing and editing each, once. Nothing here knows of tools."""
