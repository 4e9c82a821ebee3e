# Saved runs of the tools beside this file. `gptstudio test` runs them.
version: 1
tests:
  # This test holds whatever tools the server has. To test one, run it and choose Run > Save as Test.
  - name: starts and lists its tools
    expect:
      exit: 0
