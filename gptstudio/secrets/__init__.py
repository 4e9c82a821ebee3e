"""The one policy for secrets: what counts as one, and how it is masked."""
