/** The expressions that a new webhook can start from, by its sender. */
export const WEBHOOK_PRESETS = {
  github: {
    when: [
      "(event == 'issues' && contains(['opened', 'reopened'], body.action))",
      "(event == 'pull_request' && contains(['opened', 'reopened', 'ready_for_review'], body.action) && !(body.pull_request.draft))",
      "(contains(['issue_comment', 'pull_request_review_comment'], event) && body.action == 'created' && body.sender.type != 'Bot')",
      "(event == 'pull_request_review' && body.action == 'submitted' && body.sender.type != 'Bot')",
      "(event == 'workflow_run' && body.action == 'completed' && body.workflow_run.conclusion == 'failure')",
    ].join('\n|| '),
    select: [
      'body.{action: action, repository: repository.full_name, sender: sender.login',
      'about: (issue || pull_request || workflow_run).{number: number, title: title || display_title, url: html_url, state: conclusion || state, branch: head.ref || head_branch, labels: labels[].name, text: body}',
      'comment: (comment || review).{url: html_url, state: state, path: path, line: line, text: body}}',
    ].join(',\n'),
    subject:
      "body.repository.full_name && join(' ', [body.repository.full_name, to_string(body.issue.number || body.pull_request.number || body.workflow_run.name || event)])",
  },
};
