# The GitHub App's manifest. `placement-bot setup github` adds the addresses and creates the App from it.
name: placement-bot
description: Reviews where the pods of a pull request can run.
public: false
default_events:
  - pull_request
  - issue_comment  # slash commands
  - pull_request_review_comment  # slash commands in inline threads
  - push  # `push:` in .placement.yaml, and changes to the config on a base branch
  - merge_group  # the merge queue
default_permissions:
  metadata: read  # who may run a command
  contents: write  # the charts; writing is for `/placement fix` alone
  merge_queues: read  # needed to receive `merge_group`
  issues: write  # receiving comments; writing is for the watch's issue alone
  pull_requests: write  # the summary, inline comments, replies and reactions
  checks: write  # the check run; it brings the events of the Re-run buttons
