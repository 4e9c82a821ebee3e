"""Views of a result by its kind. None of them loads anything from a file or the network, or runs anything."""
