name: hooksleuth
description: Installs a release of hooksleuth, and runs a drill or a replay
inputs:
  run:
    description: The command line after `hooksleuth`, for bash. With none, it is only installed
    default: ''
  version:
    description: The tag of the release. By default, the one that names this action
    default: ''
runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/release/install" "$REPOSITORY" "$VERSION" "$RUNNER_TEMP" >>"$GITHUB_PATH"'
      env:
        GH_TOKEN: ${{ github.token }}
        REPOSITORY: ${{ github.action_repository }}
        VERSION: ${{ inputs.version || github.action_ref }}
    - if: inputs.run != ''
      shell: bash
      run: bash -c "hooksleuth $ARGUMENTS"
      env:
        ARGUMENTS: ${{ inputs.run }}
