"""What an editor can tell about tools: completions, help, definitions, usages and renaming."""
