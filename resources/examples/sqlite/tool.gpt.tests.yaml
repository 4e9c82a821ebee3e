# Saved runs of the tools beside this file. `gptstudio test` runs them.
version: 1
tests:
  - name: planets with rings
    tool: SQLite Query
    arguments:
      query: SELECT name, radius_km FROM planets WHERE has_rings ORDER BY radius_km
    expect:
      exit: 0
      output: |
        name     radius_km
        -------  ---------
        Neptune  24622
        Uranus   25362
        Saturn   58232
        Jupiter  69911
