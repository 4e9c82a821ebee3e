# Saved runs of the tools beside this file. `gptstudio test` runs them.
version: 1
tests:
  - name: text files only
    tool: List Files
    arguments:
      pattern: '*.txt'
    expect:
      exit: 0
      output: |
        ./notes.txt

  - name: the notes
    tool: Read File
    arguments:
      file: notes.txt
    expect:
      exit: 0
      contains: A tool is a header, then a body.
