format_version: 1
domain: mobile_app_release
tools:
  - {name: branch_checkout, description: "Takes the source code at the tip of a named branch.", gives: source, parameters: [{name: branch, type: string, description: "Branch name."}]}
  - {name: tag_checkout, description: "Takes the source code as it was at a version tag.", gives: source, parameters: [{name: tag, type: string, description: "Git tag."}]}
  - {name: ios_compilation, description: "Compiles the source into an archive for iPhone and iPad.", needs: [source], gives: build}
  - {name: android_compilation, description: "Compiles the source into an Android app bundle.", needs: [source], gives: build, parameters: [{name: minify, type: boolean, description: "Whether to shrink and obfuscate the code."}]}
  - {name: existing_build_retrieval, description: "Fetches a build that was made earlier, by its number.", gives: build, parameters: [{name: build_number, type: integer, description: "Build number."}]}
  - {name: emulator_test_run, description: "Runs the interface tests against a build on virtual devices.", needs: [build], gives: test_report}
  - {name: device_farm_test_run, description: "Runs the interface tests against a build on physical handsets.", needs: [build], gives: test_report, parameters: [{name: devices, type: array, description: "Handset models."}]}
  - {name: download_size_analysis, description: "Breaks down how many megabytes a build takes and why.", needs: [build], gives: size_report}
  - {name: code_signing, description: "Signs a build with the company's distribution certificate.", needs: [build], gives: signed_build}
  - {name: screenshot_capture, description: "Captures store listing screenshots from a build.", needs: [build], gives: screenshots, parameters: [{name: locales, type: array, description: "Languages to capture."}]}
  - {name: commit_changelog, description: "Writes release notes automatically from the commit history.", needs: [source], gives: release_notes}
  - {name: handwritten_release_notes, description: "Records release notes in the words that the user supplies.", gives: release_notes, parameters: [{name: notes, type: string, description: "Text of the notes."}]}
  - {name: beta_distribution, description: "Makes a signed build available to a group of testers.", needs: [signed_build], gives: beta, side_effect: true, parameters: [{name: tester_group, type: string, description: "Name of the group."}]}
  - {name: store_review_submission, description: "Submits a signed build and its notes for the store's approval.", needs: [signed_build, release_notes], gives: submission, side_effect: true, parameters: [{name: expedited, type: boolean, description: "Whether to ask for a fast review."}]}
  - {name: staged_rollout, description: "Releases an approved submission to a share of users.", needs: [submission], gives: release, side_effect: true, parameters: [{name: percent, type: number, description: "Share of users."}]}
  - {name: full_launch, description: "Releases an approved submission to all users at once.", needs: [submission], gives: release, side_effect: true}
  - {name: live_release_lookup, description: "Finds a release that is already in the store by its version.", gives: release, parameters: [{name: version, type: string, description: "Version string."}]}
  - {name: crash_rate_report, description: "Reports how often a release crashes on users' phones.", needs: [release], gives: crash_report, parameters: [{name: hours, type: integer, description: "Hours to look back."}]}
  - {name: user_review_digest, description: "Summarises the star ratings and comments left on a release.", needs: [release], gives: review_digest}
  - {name: rollout_halt, description: "Stops a release from reaching any more users.", needs: [release], gives: halt, side_effect: true}
  - {name: team_announcement, description: "Posts news of a release to a team chat channel.", needs: [release], gives: chat_post, side_effect: true, parameters: [{name: channel, type: string, description: "Channel name."}]}
