# Saved runs of the tools beside this file. `gptstudio test` runs them.
version: 1
tests:
  - name: red and blue make purple
    tool: mix
    arguments:
      first: '#ff0000'
      second: '#0000ff'
    expect:
      exit: 0
      output: '#800080'
  - name: a share of 1 gives the second colour
    tool: mix
    arguments:
      first: '#ff0000'
      second: '#0000ff'
      share: 1
    expect:
      output: '#0000ff'
  - name: a gradient comes as an image
    tool: paint
    arguments:
      first: '#000000'
      second: '#ffffff'
      bands: 2
    expect:
      contains: 'image/png: '
