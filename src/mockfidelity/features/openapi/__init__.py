"""Hold stubbed HTTP exchanges against a service's OpenAPI document, or against recordings of its replies."""
