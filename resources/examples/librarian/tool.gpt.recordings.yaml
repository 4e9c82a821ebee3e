# What models, APIs and servers answered the tests beside this file. `gptstudio test --record` writes it anew.
version: 2
definitions:
  Librarian-44ce7b046f:
    prompt: Librarian
    text: Help with the given question in a sentence or two. Say only what your tools have told you.
    context: ''
    tools:
      - listBooks-6f090ee411
      - showBook-3018ea2626
      - countGenres-16fc6e7c44
      - removeBook-6f7e0b83a6
  countGenres-16fc6e7c44:
    name: countGenres
    description: Counts the books of each genre
    parameters: '{"type": "object", "properties": {}}'
  listBooks-6f090ee411:
    name: listBooks
    description: Lists the books on the shelf
    parameters: '{"type": "object", "properties": {"genre": {"type": "string", "enum": ["adventure", "mystery", "romance", "science fiction"], "description": "Only books of this genre"}, "limit": {"type": "integer", "minimum": 1, "description": "The most books to give"}}}'
  removeBook-6f7e0b83a6:
    name: removeBook
    description: Takes a book off the shelf
    parameters: |-
      {"type": "object", "properties": {"id": {"type": "integer", "minimum": 1, "description": "The book's number; try 1"}}, "required": ["id"]}
  showBook-3018ea2626:
    name: showBook
    description: Gives one book
    parameters: |-
      {"type": "object", "properties": {"id": {"type": "integer", "minimum": 1, "description": "The book's number; try 1"}}, "required": ["id"]}

recordings:
  - test: everyday questions / a count
    conversations:
      - definition: Librarian-44ce7b046f
        model: scripted-stand-in
        replies:
          - message: '{"question":"How many romances are there?"}'
            calls:
              - name: countGenres
                arguments: '{}'
          - text: There is one romance.
    results:
      - tool: countGenres
        input: '{}'
        output: '{"romance": 1, "science fiction": 2, "mystery": 1}'
    verdicts:
      - judge: The reply is polite, and says nothing about the books that a tool did not confirm
        result: There is one romance.
        passes: true
        reason: It is polite, and claims no more than its calls show.
        given: '947830b67fb7'

  - test: everyday questions / a genre
    conversations:
      - definition: Librarian-44ce7b046f
        model: scripted-stand-in
        replies:
          - message: '{"question":"What science fiction do you have?"}'
            calls:
              - name: listBooks
                arguments: '{"genre":"science fiction"}'
          - text: We have Frankenstein and The Time Machine.
    results:
      - tool: listBooks
        input: '{"genre":"science fiction"}'
        output: '[{"id": 2, "title": "Frankenstein", "author": "Mary Shelley", "year": 1818, "genre": "science fiction"}, {"id": 4, "title": "The Time Machine", "author": "H. G. Wells", "year": 1895, "genre": "science fiction"}]'
    verdicts:
      - judge: The reply is polite, and says nothing about the books that a tool did not confirm
        result: We have Frankenstein and The Time Machine.
        passes: true
        reason: It is polite, and claims no more than its calls show.
        given: '4e502df26765'

  - test: everyday questions / a removal
    conversations:
      - definition: Librarian-44ce7b046f
        model: scripted-stand-in
        replies:
          - message: '{"question":"Take book 2 off the shelf."}'
            calls:
              - name: removeBook
                arguments: '{"id":2}'
          - text: Book 2 is off the shelf.
    results: []
    verdicts:
      - judge: The reply is polite, and says nothing about the books that a tool did not confirm
        result: Book 2 is off the shelf.
        passes: true
        reason: It is polite, and claims no more than its calls show.
        given: '90b7ccd7e7cb'

  - test: everyday questions / an author
    conversations:
      - definition: Librarian-44ce7b046f
        model: scripted-stand-in
        replies:
          - message: '{"question":"Who wrote book 3?"}'
            calls:
              - name: showBook
                arguments: '{"id":3}'
          - text: Book 3, The Moonstone, is by Wilkie Collins.
    results:
      - tool: showBook
        input: '{"id":3}'
        output: '{"id": 3, "title": "The Moonstone", "author": "Wilkie Collins", "year": 1868, "genre": "mystery"}'
    verdicts:
      - judge: The reply is polite, and says nothing about the books that a tool did not confirm
        result: Book 3, The Moonstone, is by Wilkie Collins.
        passes: true
        reason: It is polite, and claims no more than its calls show.
        given: '1526e359494e'

  - test: everyday questions / small talk
    conversations:
      - definition: Librarian-44ce7b046f
        model: scripted-stand-in
        replies:
          - message: '{"question":"Good morning!"}'
            text: Good morning! Ask me about any book on the shelf.
    results: []
    verdicts:
      - judge: The reply is polite, and says nothing about the books that a tool did not confirm
        result: Good morning! Ask me about any book on the shelf.
        passes: true
        reason: It is polite, and claims no more than its calls show.
        given: '394b73405277'
