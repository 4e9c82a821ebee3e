version: 1
tests:
  - name: rain
    tool: Guide
    arguments:
      question: Umbrella?
    expect:
      contains: Yes
      calls:
        - {tool: Weather, arguments: {city: Oslo}}
      failed_calls: 0
