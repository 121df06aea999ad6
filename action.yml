name: hookproof
description: Annotates a pull request with what its agents' hooks stop enforcing
branding:
  icon: shield
  color: gray-dark

inputs:
  path:
    description: The folder to check.
    default: .
  base:
    description: Report only what is new since this git revision. Empty checks everything.
    default: ${{ github.base_ref && format('origin/{0}', github.base_ref) || github.event.merge_group.base_sha }}
  base-config:
    description: If "true", only the base's configuration, baseline and waivers count.
    default: "false"
  fail-on:
    description: The lowest severity that fails the step (error, warning or note).
    default: error
  sarif:
    description: Also write a SARIF report to this file.
    default: ""
  args:
    description: More arguments for `hookproof check`, separated by white space.
    default: ""
  binary:
    description: An installed hookproof to use. By default the action builds its own version with cargo.
    default: ""

runs:
  using: composite
  steps:
    - if: inputs.binary == ''
      id: source
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/build.sh" key >> "$GITHUB_OUTPUT"
    # Saved before the check, so that a failing pull request does not build again on every push.
    - if: inputs.binary == ''
      id: cache
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/hookproof
        key: hookproof-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.key }}
    - if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/build.sh" install "$RUNNER_TEMP/hookproof"
    - if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/hookproof
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/check.sh"
      env:
        INPUT_BINARY: ${{ inputs.binary || format('{0}/hookproof/bin/hookproof', runner.temp) }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_BASE_CONFIG: ${{ inputs.base-config }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_SARIF: ${{ inputs.sarif }}
        INPUT_ARGS: ${{ inputs.args }}
