# Saved runs of the tools beside this file. `gptstudio test` runs them.
version: 1
tests:
  - name: counts three words
    tool: count_words
    arguments:
      text: one two three
    expect:
      output: '3'
  - name: gives the style rules
    tool: resource:style
    expect:
      contains: short words
  - name: asks for fewer words
    tool: prompt:shorten
    arguments:
      text: one two three
    expect:
      output: 'Say this in fewer words: one two three'
