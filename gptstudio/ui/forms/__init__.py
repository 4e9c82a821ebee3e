"""Forms built from JSON Schema, and the fields and inputs that they are made of."""
