- id: release
  request: In the repository ".", commit the new version and its news, and nothing else, as "Release 1.1".
  steps:
    - {tool: git_add, gives: staged, arguments: {repo_path: ., files: [VERSION, NEWS]}, validate: true}
    - {tool: git_commit, gives: commit, arguments: {repo_path: ., message: Release 1.1}, validate: true}
- id: hotfix
  request: In the repository ".", start a branch named hotfix and switch to it.
  steps:
    - {tool: git_create_branch, gives: branch, arguments: {repo_path: ., branch_name: hotfix}}
    - {tool: git_checkout, gives: switched, arguments: {repo_path: ., branch_name: hotfix}, validate: true}
