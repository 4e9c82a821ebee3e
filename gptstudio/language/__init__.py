"""The .gpt language: from bytes to text, and from text to an immutable `Document`."""
