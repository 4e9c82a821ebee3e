# What models replied to the tests beside this file. `gptstudio test --record` writes it anew.
version: 1
recordings:
  - test: rain
    tool: Guide
    conversations:
      - prompt: Guide
        model: tiny
        text: Say what the weather is.
        tools:
          - name: Weather
            parameters: '{"type": "object", "properties": {"city": {"type": "string", "description": "Which city"}, "next_token": {"type": "string", "description": "The page"}}}'
        replies:
          - message: '{"question":"Umbrella?"}'
            calls:
              - name: weather
                arguments: '{"city":"Oslo","next_token":"••••••"}'
          - text: Yes, take one.
