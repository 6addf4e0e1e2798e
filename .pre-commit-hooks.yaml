- id: reviewstate-check
  name: reviewstate check
  description: Review the staged change, unless the same change has passed already.
  # A colleague who has not installed reviewstate can still commit.
  entry: sh -c 'command -v reviewstate >/dev/null || exit 0; exec reviewstate check --staged'
  # Your own installation, so that its version and its cached passes are the ones your agents use.
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
