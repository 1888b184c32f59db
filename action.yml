name: placement-bot
description: Reviews where the pods of a pull request, push or merge group can run, and posts the review. It needs no server.

inputs:
  token:
    description: "The token that posts the review. On GitHub it needs contents: read, pull-requests: write and checks: write."
    default: ${{ github.token }}
  fail-on:
    description: The lowest severity that fails the job (note, warning, error or never). By default, fail_on in .placement.yaml.
    default: ""
  path:
    description: Where the repository is checked out.
    default: .
  python:
    description: A Python 3.11 or later, with venv.
    default: python3

runs:
  using: composite
  steps:
    # -I: the working directory is the pull request's, and must not supply modules.
    # The paths come from variables: in a container job, the expressions give those of the host.
    - name: Install placement-bot
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/placement-bot"
        "$RUNNER_TEMP/placement-bot/bin/pip" install --quiet --no-compile --disable-pip-version-check \
          -c "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"
    - name: Review placement
      shell: bash
      env:
        PLACEMENT_TOKEN: ${{ inputs.token }}
        FAIL_ON: ${{ inputs.fail-on }}
        REPO: ${{ inputs.path }}
      run: |
        "$RUNNER_TEMP/placement-bot/bin/placement-bot" check --post --repo "$REPO" ${FAIL_ON:+--fail-on "$FAIL_ON"}
