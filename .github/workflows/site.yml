# Serves published/ on GitHub Pages. docs/report.md says how to turn it on.
name: Site

on:
  schedule:
    # After Thursday's weekly series, in winter too.
    - cron: "15 9 * * *"
  workflow_dispatch:
    inputs:
      first_run:
        description: The site is new, and has nothing to restore
        type: boolean

permissions: {}

concurrency: site

jobs:
  publish:
    if: vars.PUBLISH_SITE == 'true'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: pip install -c constraints.txt .
      - uses: actions/cache/restore@v6
        with:
          path: data
          key: data-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: data-
      - id: pages
        uses: actions/configure-pages@v5
      # GitHub can evict the cache. If this step fails, the job ends and the site stays as it is.
      - id: restore
        run: rki-assets restore "$SITE" $NEW
        env:
          SITE: ${{ steps.pages.outputs.base_url }}
          NEW: ${{ inputs.first_run && '--may-be-new' || '' }}
      # One failing source must not hold back the others, and the report names it.
      - id: load
        run: rki-assets run --prune-keep 2
        continue-on-error: true
      - uses: actions/cache/save@v6
        with:
          path: data
          key: data-${{ github.run_id }}-${{ github.run_attempt }}
      - id: assemble
        run: |
          cp -rL data/published site
          cp site/report.html site/index.html
          cp data/feed-id.txt site
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site
      - id: deploy
        uses: actions/deploy-pages@v5
      - if: steps.load.outcome == 'failure'
        run: exit 1
