paths:
  .github/workflows/*.yml:
    ignore:
      # Without `queue: max`, a job that waits for its group is cancelled by the next. actionlint 1.7.12 predates it.
      - 'unexpected key "queue" for "concurrency" section'
