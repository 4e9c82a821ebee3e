"""One module for each body of the .gpt format that needs no kind of its own."""
