goals:
  token_issuing:
    - I need a valid OAuth token to call the API with
  issue_paging:
    - I'd like the API's raw responses for all the issues filed on the repo
    - we need every page of the project's bug reports and feature requests
  pull_request_paging:
    - I'd like the API's raw responses for all the PRs on the repo
    - we need every page of the project's merge requests
  discussion_paging:
    - I'd like the API's raw responses for all the discussion threads on the repo
    - we need every page of the project's community conversations
  page_flattening:
    - I want all the items in a single flat list instead of paginated JSON
    - the paging is a nuisance, and I'd like the results as one plain collection of items
  unassigned_item_selection:
    - which items have no assignee?
    - I'd like to see what is still waiting for someone to take it on
  unanswered_item_selection:
    - which items have never had a response from a maintainer?
    - I'd like to see where people are still waiting to hear back from us
  reopened_item_selection:
    - which items were closed once and are now open again?
    - I'd like to see what we thought was finished but had to reopen
  reaction_counting:
    - how many emoji has each item collected?
    - I need the number of reactions that people left on each of them
  watcher_counting:
    - how many subscribers does each item have?
    - I need the number of people who are watching each of them
  total_engagement_ranking:
    - I want a leaderboard of the items by the attention they've had since day one
    - which items have drawn the most engagement in total?
  trending_ranking:
    - I want a leaderboard of the items that are gaining attention fastest
    - which items are picking up momentum right now?
  json_payload_encoding:
    - I need the ranking as a JSON request body
    - the top items should be serialised to JSON, ready for a later call
  xml_payload_encoding:
    - I need the ranking as an XML request body
    - the top items should be serialised to XML, ready for a later call
  webhook_posting:
    - our triage service should receive the ranked items on its webhook
    - I want the top items to arrive at the hook as an HTTP POST
  item_labelling:
    - each of the matching items should end up carrying the label
    - I want the items marked with a label, so that they stand out on the board
  item_unlabelling:
    - none of the matching items should carry the label any longer
    - the label is on these items by mistake, and I want it gone
  stable_endpoint_listing:
    - which endpoints does the spec declare stable?
  beta_endpoint_listing:
    - which endpoints does the spec still declare beta?
  endpoint_probing:
    - I want to know the status and response time that each endpoint gives when called
    - are the endpoints answering? I'd like the raw result of trying each one
  tail_latency_measurement:
    - I need the p95 response time for every endpoint
    - how long do our unluckiest callers wait at each endpoint?
  error_rate_measurement:
    - I need the percentage of failed calls for every endpoint
    - what share of calls to each endpoint goes wrong?
  status_metric_publishing:
    - customers should be able to see current API health on our status site
    - our status page needs to show fresh numbers for the API
  platform_report_page:
    - I'd like an HTML overview of API health next to tracker activity
    - the team wants a developer platform report that opens in a browser
  platform_report_markdown:
    - I'd like a Markdown overview of API health next to tracker activity
    - the team wants a developer platform report as a .md to check into the repo
details:
  issue_paging:
    - the items I mean are the issues filed on the repo
    - in the tracker, it's bug reports and feature requests that matter
  pull_request_paging:
    - the items I mean are the PRs on the repo
    - in the tracker, it's merge requests that matter
  discussion_paging:
    - the items I mean are the discussion threads on the repo
    - in the tracker, it's the community's conversations that matter
  unassigned_item_selection:
    - only those with no assignee count
    - anything that someone has already taken on is out of scope
  unanswered_item_selection:
    - only those that never had a response from a maintainer count
    - anything that we've already replied to is out of scope
  reopened_item_selection:
    - only those that were closed once and are open again count
    - the scope is whatever we had to reopen
  reaction_counting:
    - engagement means how many emoji an item has collected
    - reactions are our yardstick for attention
  watcher_counting:
    - engagement means how many subscribers an item has
    - the number of people watching is our yardstick for attention
  total_engagement_ranking:
    - the order should reflect total engagement since day one
    - lifetime totals decide what comes out on top
  trending_ranking:
    - the order should reflect how quickly engagement is growing
    - momentum decides what comes out on top
  json_payload_encoding:
    - the receiver only accepts JSON
    - the body has to be application/json
  xml_payload_encoding:
    - the receiver only accepts XML
    - the body has to be an XML document
  stable_endpoint_listing:
    - only the part of the API that is declared stable matters
    - the endpoints in scope are the fully released ones
  beta_endpoint_listing:
    - only the part of the API that is still in beta matters
    - the endpoints in scope are the pre-release ones
  tail_latency_measurement:
    - health here means p95 response time
    - the metric is how long our unluckiest callers wait
  error_rate_measurement:
    - health here means the percentage of failed calls
    - the metric is what share of calls goes wrong
values:
  token_lifetime_minutes: ["The token should last {} minutes", "API access should expire after {} minutes"]
  page_size: ["Ask for {} items a page", "Pages should hold {} items"]
  updated_after: ["Items last updated before {} don't matter", "Only items updated from {} on count"]
  item_limit: ["The top {} is enough", "Cut the ranking off at {} items"]
  webhook_url: ['The hook is at "{}"', 'The receiver listens on "{}"']
  label_name: ['The label is "{}"', 'I mean the "{}" label']
  probe_region: ['Test calls should come from "{}"', 'We measure from the "{}" region']
  component_name: ['The status component is "{}"', 'On the status page it comes under "{}"']
