tools:
  guide:
    reference: ./guide.gpt
