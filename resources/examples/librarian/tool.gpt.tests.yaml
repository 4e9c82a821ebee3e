# Saved runs of the tools beside this file. `gptstudio test` runs them.
version: 1
tests:
  # Each row is a test. The column "question" is the argument, and an empty cell expects nothing.
  - name: everyday questions
    table: questions.csv
    # Not even a run with a live model removes a book.
    mocks:
      - {tool: removeBook, arguments: {id: 2}, output: ''}
    expect:
      calls: ["{{tool}}"]
      contains: "{{answer}}"
      failed_calls: 0
      judge: The reply is polite, and says nothing about the books that a tool did not confirm
