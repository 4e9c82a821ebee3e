"""What GPT Studio keeps on disk and in the keyring, and how it gets there safely."""
