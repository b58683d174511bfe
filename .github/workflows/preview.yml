# Comments on a pull request with what it would change for readers. docs/preview.md says how to turn it on.
name: Preview

on:
  pull_request:
    paths: [daybook.yml, dbt_project/**, include/expectations/**]

permissions:
  contents: read
  pull-requests: write

# Every preview builds in the same schema.
concurrency: preview

jobs:
  preview:
    if: vars.DAYBOOK_PREVIEW_RUNNER && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ${{ vars.DAYBOOK_PREVIEW_RUNNER }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - name: Install Daybook
        env:
          PACKAGE: ${{ vars.DAYBOOK_PACKAGE || '.' }}
        run: pip install "$PACKAGE"
      - name: Build the changes on production's data
        env:
          DAYBOOK_ANALYST_URL: ${{ secrets.DAYBOOK_ANALYST_URL }}
        run: daybook diff --markdown > "$RUNNER_TEMP/preview.md"
      - name: Post the comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
        run: |
          if [ ! -s "$RUNNER_TEMP/preview.md" ]; then
            echo "The preview could not run. See this workflow's log." > "$RUNNER_TEMP/preview.md"
          fi
          gh pr comment "$PULL_REQUEST" --edit-last --create-if-none --body-file "$RUNNER_TEMP/preview.md"
