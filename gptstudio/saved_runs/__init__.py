"""Saved runs: an input and what to expect, in a YAML file beside the tool. They are its tests and its presets."""
