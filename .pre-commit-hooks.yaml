- id: mockfidelity
  name: check test doubles against the real thing
  description: Diffs each mock, fake and stub whose real the source shows. It runs no test.
  # The project's own environment has the pinned libraries, and pytest-mockfidelity among them.
  language: system
  entry: python -m pytest --collect-only -qqq --mockfidelity-level=strict
  types: [python]
  pass_filenames: false
