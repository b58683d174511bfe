repos:
  - repo: local
    hooks:
      - id: lint
        name: ruff, mypy and sqlfluff
        entry: make lint
        language: system
        pass_filenames: false
