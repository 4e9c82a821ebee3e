# A registry lists its tools by section. Each reference is a .gpt file, or a folder with a tool.gpt.
tools:
  countdown:
    reference: ./countdown
  files:
    reference: ./files
  pizza:
    reference: ./pizza
  sqlite:
    reference: ./sqlite
  bookshelf:
    reference: ./bookshelf/openapi.yaml
  planets:
    reference: ./planets
  colours:
    reference: ./colours
  greeting:
    reference: ./greeting
  signature:
    reference: ./signature
  notebook:
    reference: ./notebook
  forecaster:
    reference: ./forecaster
  librarian:
    reference: ./librarian
  coding-agent:
    reference: ./coding-agent

system:
  placeholder-credential:
    reference: ./placeholder-credential

modelProviders:
  parrot-model-provider:
    reference: ./parrot-model-provider
