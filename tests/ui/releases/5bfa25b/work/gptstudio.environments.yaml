version: 1
environments:
  staging:
    variables:
      SITE: staging.example
      LOGIN: {keyring: true}
