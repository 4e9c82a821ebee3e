# Saved runs of the tools beside this file. `gptstudio test` runs them.
version: 1
tests:
  - name: greets Ada
    tool: Greet
    arguments:
      who: Ada
    expect:
      exit: 0
      # The day changes, so this is a pattern.
      matches: ^\| Hello, Ada\. Have a good .+! \|$

  - name: fits the frame to the text
    tool: Frame
    arguments:
      output: Hi
    expect:
      exit: 0
      output: |
        +----+
        | Hi |
        +----+
