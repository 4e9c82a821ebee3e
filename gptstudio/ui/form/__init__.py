"""Forms built from JSON Schema, and the pane that runs the current tool from one."""
