# Saved runs of the tools beside this file. `gptstudio test` runs them.
version: 1
tests:
  - name: says its message at the end
    tool: Countdown
    arguments:
      steps: 1
      message: Go!
    expect:
      exit: 0
      contains:
        - Counting down from 1
        - Go!

  - name: refuses a word for its steps
    tool: Countdown
    arguments:
      steps: many
    expect:
      exit: 1
      output: ''
