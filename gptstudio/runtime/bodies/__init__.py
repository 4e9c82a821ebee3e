"""The bodies of the .gpt format that need no kind of their own."""
