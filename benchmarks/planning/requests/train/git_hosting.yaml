format_version: 1
domain: git_hosting
tools:
  - {name: getRepo, description: "Get a repository by owner/name.", gives: repository, parameters: [{name: slug, type: string, description: "owner/name."}]}
  - {name: searchRepos, description: "Search repositories by keyword.", gives: repository, parameters: [{name: q, type: string, description: "Search words."}]}
  - {name: listStarredRepos, description: "Repositories the user starred.", gives: repository}
  - {name: getPull, description: "Get one pull request by number.", needs: [repository], gives: pull, parameters: [{name: pull_number, type: integer, description: "PR number."}]}
  - {name: listStalePulls, description: "Open PRs with no recent activity.", needs: [repository], gives: pull, parameters: [{name: idle_days, type: integer, description: "Days without activity."}]}
  - {name: listPullsByAuthor, description: "Open PRs by one author.", needs: [repository], gives: pull, parameters: [{name: author, type: string, description: "Author's login."}]}
  - {name: getPullDiff, description: "Unified diff of a PR.", needs: [pull], gives: diff}
  - {name: listCheckRuns, description: "CI checks on a PR.", needs: [pull], gives: check_run}
  - {name: getJobLogs, description: "Download logs of a check run.", needs: [check_run], gives: job_log}
  - {name: rerunChecks, description: "Re-run CI checks.", needs: [check_run], gives: rerun, side_effect: true, parameters: [{name: debug, type: boolean, description: "Enable debug logging."}]}
  - {name: requestReviewers, description: "Request reviews on a PR.", needs: [pull], gives: review_request, side_effect: true, parameters: [{name: reviewers, type: array, description: "Logins to ask."}]}
  - {name: approvePull, description: "Submit an approving review.", needs: [pull], gives: review, side_effect: true}
  - {name: requestChanges, description: "Submit a blocking review.", needs: [pull], gives: review, side_effect: true, parameters: [{name: body, type: string, description: "Review text."}]}
  - {name: squashMerge, description: "Merge a PR as a single commit.", needs: [pull], gives: merge, side_effect: true}
  - {name: rebaseMerge, description: "Merge a PR by replaying each commit on the base.", needs: [pull], gives: merge, side_effect: true}
  - {name: deleteHeadBranch, description: "Delete the branch of a merged PR.", needs: [merge], gives: branch_deletion, side_effect: true}
  - {name: getFileContents, description: "Read a file.", needs: [repository], gives: file, parameters: [{name: path, type: string, description: "File path."}, {name: ref, type: string, description: "Branch or tag."}]}
  - {name: getBlame, description: "Last author of each line of a file.", needs: [file], gives: blame}
  - {name: generateReleaseNotes, description: "Changelog since the last release.", needs: [repository], gives: release_notes}
  - {name: createRelease, description: "Publish a release with its notes.", needs: [repository, release_notes], gives: release, side_effect: true, parameters: [{name: tag, type: string, description: "Version tag."}, {name: prerelease, type: boolean, description: "Mark as pre-release."}]}
