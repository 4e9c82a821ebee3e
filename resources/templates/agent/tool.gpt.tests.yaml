# Saved runs of the tools beside this file. `gptstudio test` runs them.
version: 1
tests:
  # This test holds whatever the tool gives. Once that is right, run it and choose Run > Save as Test.
  - name: runs without an error
    tool: Weekday
    input: '{"date": "1969-07-20"}'
    expect:
      exit: 0
