name: placement-bot
description: Reviews where the pods of a pull request, push or merge group can run, and posts the review. It needs no server.

inputs:
  token:
    description: "The token that posts the review. On GitHub it needs contents: read, pull-requests: write and checks: write, and on a schedule issues: write."
    default: ${{ github.token }}
  fail-on:
    description: The lowest severity that fails the job (note, warning, error or never). By default, fail_on in .placement.yaml.
    default: ""
  offline:
    description: With true, no chart is downloaded.
    default: "false"
  path:
    description: Where the repository is checked out.
    default: .
  python:
    description: A Python 3.11 or later, with venv.
    default: python3

runs:
  using: composite
  steps:
    # -I and -P: the working directory is the pull request's, and must not supply modules.
    # The paths come from variables or start at ~: in a container job, the expressions give those of the host.
    - name: Name the caches
      id: caches
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        "$PYTHON" -I - >> "$GITHUB_OUTPUT" <<'END'
        import hashlib, os, pathlib, platform, sys, time
        action = pathlib.Path(os.environ["GITHUB_ACTION_PATH"])
        digest = hashlib.sha256(f"{sys.version} {sys.base_prefix} {platform.machine()} {pathlib.Path.home()}".encode())
        for pattern in ("pyproject.toml", "constraints.txt", "bot/**/*", "templates/**/*"):
            for file in sorted(each for each in action.glob(pattern) if each.is_file() and each.suffix != ".pyc"):
                digest.update(file.relative_to(action).as_posix().encode() + file.read_bytes())
        # Gitea's cache has no scope for each branch, and GitHub gives pull_request_target that of the base branch.
        event, is_default = os.environ["GITHUB_EVENT_NAME"], os.environ["GITHUB_REF"] == "refs/heads/" + os.environ["DEFAULT_BRANCH"]
        may_save = event == "schedule" or (event in ("push", "workflow_dispatch") and is_default)
        print(f"build={digest.hexdigest()[:16]}\nnow={time.time_ns()}\nsave={str(may_save).lower()}")
        END
    - name: Restore the programs
      id: programs
      uses: actions/cache/restore@v4
      continue-on-error: true
      with:
        path: ~/.cache/placement-bot-action/${{ steps.caches.outputs.build }}
        key: placement-bot-programs-${{ steps.caches.outputs.build }}
        restore-keys: placement-bot-programs-${{ steps.caches.outputs.build }}-
    - name: Restore the renders and downloads
      uses: actions/cache/restore@v4
      continue-on-error: true
      with:
        path: ~/.cache/placement-bot-action/data/${{ github.repository }}
        key: placement-bot-data
        restore-keys: placement-bot-data-
    - name: Install placement-bot
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
        BUILD: ${{ steps.caches.outputs.build }}
      run: |
        programs="$HOME/.cache/placement-bot-action/$BUILD"
        if [ ! -d "$programs/venv" ]; then
          mkdir -p "$programs"
          new="$(mktemp -d "$programs.XXXXXX")"
          "$PYTHON" -I -m venv "$new/venv"
          "$new/venv/bin/pip" install --quiet --no-compile --disable-pip-version-check \
            -c "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"
          # Only a whole installation is kept. Another job on this machine may have been quicker.
          mv "$new/venv" "$programs/" || [ -d "$programs/venv" ]
          rm -rf "$new"
        fi
    - name: Review placement
      id: review
      shell: bash
      env:
        PLACEMENT_TOKEN: ${{ inputs.token }}
        FAIL_ON: ${{ inputs.fail-on }}
        OFFLINE: ${{ inputs.offline }}
        REPO: ${{ inputs.path }}
        BUILD: ${{ steps.caches.outputs.build }}
        SAVE: ${{ steps.caches.outputs.save }}
      run: |
        programs="$HOME/.cache/placement-bot-action/$BUILD"
        data="$HOME/.cache/placement-bot-action/data/$GITHUB_REPOSITORY"
        mkdir -p "$data"
        if [ "$SAVE" != true ]; then
          # A runner's home may outlast the job, so any other job writes to a copy.
          copy="$(mktemp -d "$RUNNER_TEMP/placement-bot.XXXXXX")"
          cp -pR "$data/." "$copy" || true
          data="$copy"
        fi
        case "$OFFLINE" in
          true) export PLACEMENT_OFFLINE=1 ;;
          false | "") ;;
          *) echo "placement-bot: the input offline must be true or false" >&2; exit 2 ;;
        esac
        case "$GITHUB_EVENT_NAME" in
          schedule | workflow_dispatch) command=audit ;;
          *) command=check ;;
        esac
        trap 'echo "tools=$(cd "$programs" && echo placement-bot/tools/*/.installed | cksum | cut -d" " -f1)" >> "$GITHUB_OUTPUT"' EXIT
        XDG_CACHE_HOME="$programs" PLACEMENT_DATA_DIR="$data" \
          "$programs/venv/bin/python" -P -m bot "$command" --post --repo "$REPO" ${FAIL_ON:+--fail-on "$FAIL_ON"}
    - name: Save the programs
      if: >-
        always() && steps.caches.outputs.save == 'true' && steps.review.outputs.tools &&
        steps.programs.outputs.cache-matched-key != format('placement-bot-programs-{0}-{1}', steps.caches.outputs.build, steps.review.outputs.tools)
      uses: actions/cache/save@v4
      continue-on-error: true
      with:
        path: ~/.cache/placement-bot-action/${{ steps.caches.outputs.build }}
        key: placement-bot-programs-${{ steps.caches.outputs.build }}-${{ steps.review.outputs.tools }}
    - name: Save the renders and downloads
      if: always() && steps.caches.outputs.save == 'true' && steps.review.outputs.tools
      uses: actions/cache/save@v4
      continue-on-error: true
      with:
        path: ~/.cache/placement-bot-action/data/${{ github.repository }}
        key: placement-bot-data-${{ steps.caches.outputs.now }}
