"""Model and auth providers: describing, configuring and trying them."""
