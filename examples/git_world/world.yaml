tools: "mcp:mcp-server-git --repository ."
files: fixture/
state:
  - {tool: git_status, arguments: &repo {repo_path: .}}
  - {tool: git_log, arguments: *repo}
  - {tool: git_branch, arguments: {<<: *repo, branch_type: local}}
ignore_patterns: ['\b[0-9a-f]{40}\b', 'Date: .*']
shown_by: {git_add: git_status, git_commit: git_log, git_checkout: git_status}
tasks: tasks.yaml
