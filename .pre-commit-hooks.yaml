- id: gptstudio-check
  name: gptstudio check
  description: Report the mistakes in a registry of tools. Nothing is run.
  entry: gptstudio check
  args: [.]
  language: python
  # A change to one file, or its removal, can break another.
  pass_filenames: false
  always_run: true
