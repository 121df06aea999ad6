# Add to .gitlab-ci.yml. The job's image needs hookproof on its PATH.
hookproof:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # The widget shows how a merge request's report differs from its target's, so the target needs one too.
    # Against HEAD that report is empty, and an old fault fails nothing.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_DEPTH: 0 # the base is read from history
  script:
    - hookproof check --isolated --base "${CI_MERGE_REQUEST_DIFF_BASE_SHA:-HEAD}" --report gitlab=hookproof.json
  artifacts:
    when: always
    reports:
      codequality: hookproof.json
