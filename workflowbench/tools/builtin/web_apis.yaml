format_version: 1
domain: web_apis
artifacts:
  api_credentials: the API credentials
  openapi_spec: the OpenAPI specification
  repository_address: the repository address
  status_page_account: the status page account
  access_token: an access token
  response_pages: pages of API responses
  tracker_items: tracker items
  filtered_items: a selection of tracker items
  item_engagement: engagement figures
  priority_items: ranked tracker items
  webhook_payload: a webhook payload
  webhook_receipt: a receipt for the webhook call
  item_update_receipt: a receipt for the tracker update
  endpoint_list: a list of endpoints
  probe_results: probe results
  api_health_figures: API health figures
  status_page_receipt: a receipt for the status update
  developer_report: a developer platform report
tools:
  - name: request_oauth_token
    description: Exchanges client credentials for an OAuth access token.
    operation: fetch
    capability: token_issuing
    needs: [api_credentials]
    gives: access_token
    parameters:
      - name: token_lifetime_minutes
        type: integer
        description: Minutes for which the token stays valid.
        examples: [15, 60, 240]
    reliability: 0.82
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]
    requests:
      - sign in to the api
      - get an access token
  - name: exchange_signed_jwt
    alternative_to: request_oauth_token
    description: Exchanges a signed JSON Web Token for an access token.
    reliability: 0.86
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]

  - name: get_issue_pages
    description: Pages through a repository's issues over the REST API.
    operation: fetch
    capability: issue_paging
    needs: [access_token, repository_address]
    gives: response_pages
    parameters:
      - name: page_size
        type: integer
        description: Number of items asked for in each page.
        examples: [30, 50, 100]
    reliability: 0.99
    error_codes: [timeout, rate_limited, unavailable]
    requests:
      - fetch the repository's issues
      - go through the issue tracker
  - name: query_issues_graphql
    alternative_to: get_issue_pages
    description: Pages through a repository's issues over the GraphQL API.
    reliability: 0.90
    error_codes: [unavailable, credentials_expired]

  - name: get_pull_request_pages
    description: Pages through a repository's pull requests over the REST API.
    operation: fetch
    capability: pull_request_paging
    needs: [access_token, repository_address]
    gives: response_pages
    parameters:
      - name: page_size
        type: integer
        description: Number of items asked for in each page.
        examples: [30, 50, 100]
    reliability: 0.92
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]
    requests:
      - fetch the repository's pull requests
      - go through the proposed code changes
  - name: query_pull_requests_graphql
    alternative_to: get_pull_request_pages
    description: Pages through a repository's pull requests over the GraphQL API.
    reliability: 0.88
    error_codes: [timeout, unavailable, credentials_expired]

  - name: get_discussion_pages
    description: Pages through a repository's discussion threads.
    operation: fetch
    capability: discussion_paging
    needs: [access_token, repository_address]
    gives: response_pages
    parameters:
      - name: page_size
        type: integer
        description: Number of items asked for in each page.
        examples: [30, 50, 100]
    reliability: 0.96
    error_codes: [timeout, rate_limited, unavailable]
    requests:
      - fetch the repository's discussions
      - go through the community forum threads

  - name: flatten_json_pages
    description: Merges pages of JSON responses into one flat list of items.
    operation: parse
    capability: page_flattening
    needs: [response_pages]
    gives: tracker_items
    parameters: []
    reliability: 0.89
    error_codes: [timeout, unavailable]
    requests:
      - flatten the responses
      - merge the pages into one list

  - name: keep_unassigned_items
    description: Keeps the items that nobody is assigned to.
    operation: filter
    capability: unassigned_item_selection
    needs: [tracker_items]
    gives: filtered_items
    parameters:
      - name: updated_after
        type: string
        description: Earliest update date to include.
        examples: ["2025-02-01", "2025-05-01", "2025-09-01"]
    reliability: 0.84
    error_codes: [timeout, unavailable]
    requests:
      - keep the ones nobody owns
      - narrow down to the unassigned items
  - name: filter_unassigned_with_jq
    alternative_to: keep_unassigned_items
    description: Selects the items that have no assignee with a jq filter.
    reliability: 0.83
    error_codes: [timeout, unavailable, crashed]

  - name: keep_unanswered_items
    description: Keeps the items that no maintainer has replied to.
    operation: filter
    capability: unanswered_item_selection
    needs: [tracker_items]
    gives: filtered_items
    parameters:
      - name: updated_after
        type: string
        description: Earliest update date to include.
        examples: ["2025-02-01", "2025-05-01", "2025-09-01"]
    reliability: 0.98
    error_codes: [timeout, unavailable]
    requests:
      - keep the ones without a maintainer's reply
      - narrow down to the unanswered items
  - name: filter_unanswered_with_jq
    alternative_to: keep_unanswered_items
    description: Selects the items that have no maintainer reply with a jq filter.
    reliability: 0.90
    error_codes: [timeout, unavailable, crashed]

  - name: keep_reopened_items
    description: Keeps the items that were closed and later reopened.
    operation: filter
    capability: reopened_item_selection
    needs: [tracker_items]
    gives: filtered_items
    parameters:
      - name: updated_after
        type: string
        description: Earliest update date to include.
        examples: ["2025-02-01", "2025-05-01", "2025-09-01"]
    reliability: 0.97
    error_codes: [timeout, unavailable]
    requests:
      - keep the ones that were reopened
      - narrow down to items that came back after being closed

  - name: get_reaction_counts
    description: Fetches the number of emoji reactions on each item.
    operation: fetch
    capability: reaction_counting
    needs: [filtered_items, access_token]
    gives: item_engagement
    parameters: []
    reliability: 0.96
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]
    requests:
      - measure interest by reactions
      - count the thumbs-up on each item

  - name: get_watcher_counts
    description: Fetches the number of people subscribed to each item.
    operation: fetch
    capability: watcher_counting
    needs: [filtered_items, access_token]
    gives: item_engagement
    parameters: []
    reliability: 0.98
    error_codes: [timeout, rate_limited, unavailable]
    requests:
      - measure interest by watchers
      - count the people following each item
  - name: batch_get_subscribers
    alternative_to: get_watcher_counts
    description: Fetches the watcher counts of many items in one batched request.
    reliability: 0.97
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]

  - name: rank_by_total_engagement
    description: Ranks items by their engagement over all time.
    operation: rank
    capability: total_engagement_ranking
    needs: [filtered_items, item_engagement]
    gives: priority_items
    parameters:
      - name: item_limit
        type: integer
        description: Number of items to keep.
        examples: [10, 20, 50]
    reliability: 0.87
    error_codes: [timeout, unavailable, crashed]
    requests:
      - rank them by all-time interest
      - put the most popular items overall first

  - name: rank_by_engagement_growth
    description: Ranks items by how fast their engagement is growing.
    operation: rank
    capability: trending_ranking
    needs: [filtered_items, item_engagement]
    gives: priority_items
    parameters:
      - name: item_limit
        type: integer
        description: Number of items to keep.
        examples: [10, 20, 50]
    reliability: 0.95
    error_codes: [timeout, unavailable, crashed]
    requests:
      - rank them by how fast interest is rising
      - put the trending items first
  - name: score_trending_items
    alternative_to: rank_by_engagement_growth
    description: Orders items by a time-decayed score that favours rising engagement.
    reliability: 0.80
    error_codes: [unavailable, crashed]

  - name: encode_json_payload
    description: Serialises ranked items as a JSON request body.
    operation: transform
    capability: json_payload_encoding
    needs: [priority_items]
    gives: webhook_payload
    parameters: []
    reliability: 0.93
    error_codes: [timeout, unavailable]
    requests:
      - encode the list as json
      - make the payload json
  - name: stream_json_payload
    alternative_to: encode_json_payload
    description: Streams a large list of ranked items into a JSON request body.
    reliability: 0.85
    error_codes: [unavailable, crashed]

  - name: encode_xml_payload
    description: Serialises ranked items as an XML request body.
    operation: transform
    capability: xml_payload_encoding
    needs: [priority_items]
    gives: webhook_payload
    parameters: []
    reliability: 0.91
    error_codes: [timeout, unavailable]
    requests:
      - encode the list as xml
      - make the payload xml

  - name: post_to_webhook
    description: Sends a payload to a webhook in an HTTP POST request.
    operation: send
    capability: webhook_posting
    needs: [webhook_payload]
    gives: webhook_receipt
    parameters:
      - name: webhook_url
        type: string
        description: Address that receives the payload.
        examples: ["https://hooks.example.com/triage", "https://hooks.example.com/backlog"]
    side_effect: true
    reliability: 0.91
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]
    requests:
      - post the list to the webhook
      - deliver the payload to our endpoint
  - name: relay_through_webhook_gateway
    alternative_to: post_to_webhook
    description: Delivers a payload to a webhook through a managed gateway.
    reliability: 0.92
    error_codes: [timeout, rate_limited, unavailable]

  - name: add_item_label
    description: Adds a label to each item through the API.
    operation: update
    capability: item_labelling
    needs: [filtered_items, access_token]
    gives: item_update_receipt
    parameters:
      - name: label_name
        type: string
        description: Label to put on the items.
        examples: ["needs-attention", "next-sprint"]
    side_effect: true
    reliability: 0.85
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]
    requests:
      - add the label to those items
      - tag those items in the tracker
  - name: add_labels_graphql
    alternative_to: add_item_label
    description: Adds a label to each item with a GraphQL mutation.
    reliability: 0.86
    error_codes: [timeout, unavailable, credentials_expired]

  - name: remove_item_label
    description: Removes a label from each item through the API.
    operation: update
    capability: item_unlabelling
    needs: [filtered_items, access_token]
    gives: item_update_receipt
    parameters:
      - name: label_name
        type: string
        description: Label to put on the items.
        examples: ["needs-attention", "next-sprint"]
    side_effect: true
    reliability: 0.81
    error_codes: [timeout, rate_limited, unavailable]
    requests:
      - take the label off those items
      - untag those items in the tracker

  - name: list_stable_endpoints
    description: Lists the endpoints that a specification marks as stable.
    operation: parse
    capability: stable_endpoint_listing
    needs: [openapi_spec]
    gives: endpoint_list
    parameters: []
    reliability: 0.88
    error_codes: [unavailable, crashed]
    requests:
      - cover the stable endpoints
      - take the generally available routes
  - name: query_portal_stable_routes
    alternative_to: list_stable_endpoints
    description: Asks the developer portal for a specification's stable endpoints.
    reliability: 0.94
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]

  - name: list_beta_endpoints
    description: Lists the endpoints that a specification marks as beta.
    operation: parse
    capability: beta_endpoint_listing
    needs: [openapi_spec]
    gives: endpoint_list
    parameters: []
    reliability: 0.89
    error_codes: [timeout, unavailable, crashed]
    requests:
      - cover the beta endpoints
      - take the routes still in preview

  - name: probe_endpoints
    description: Calls each endpoint and records its status and response time.
    operation: fetch
    capability: endpoint_probing
    needs: [endpoint_list, access_token]
    gives: probe_results
    parameters:
      - name: probe_region
        type: string
        description: Region from which requests are sent.
        examples: ["us-east", "eu-west", "ap-south"]
    reliability: 0.84
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - probe the endpoints
      - send test requests to the routes
  - name: run_k6_smoke_test
    alternative_to: probe_endpoints
    description: Runs a k6 script that records each endpoint's status and response time.
    reliability: 0.94
    error_codes: [unavailable, crashed]

  - name: compute_tail_latency
    description: Computes the 95th percentile response time of each endpoint.
    operation: aggregate
    capability: tail_latency_measurement
    needs: [probe_results]
    gives: api_health_figures
    parameters: []
    reliability: 0.82
    error_codes: [timeout, unavailable, crashed]
    requests:
      - work out the tail latency
      - see how slow the slowest responses are

  - name: compute_error_rate
    description: Computes the share of failed requests for each endpoint.
    operation: aggregate
    capability: error_rate_measurement
    needs: [probe_results]
    gives: api_health_figures
    parameters: []
    reliability: 0.92
    error_codes: [timeout, unavailable, crashed]
    requests:
      - work out the error rate
      - see how often requests fail
  - name: query_error_ratio_promql
    alternative_to: compute_error_rate
    description: Computes each probed endpoint's share of failed requests with a PromQL query.
    reliability: 0.95
    error_codes: [timeout, unavailable, credentials_expired]

  - name: publish_status_metrics
    description: Publishes health figures on the public status page.
    operation: update
    capability: status_metric_publishing
    needs: [api_health_figures, status_page_account]
    gives: status_page_receipt
    parameters:
      - name: component_name
        type: string
        description: Status page component to update.
        examples: ["Public API", "Developer platform"]
    side_effect: true
    reliability: 0.88
    error_codes: [timeout, rate_limited]
    requests:
      - put the figures on the status page
      - update the public status page

  - name: render_platform_report_html
    description: Renders API health beside tracker activity as an HTML page.
    operation: render
    capability: platform_report_page
    needs: [api_health_figures, tracker_items]
    gives: developer_report
    parameters: []
    reliability: 0.87
    error_codes: [timeout, crashed]
    requests:
      - build a web page reporting on the platform
      - give me the platform report as html

  - name: render_platform_report_markdown
    description: Renders API health beside tracker activity as a Markdown file.
    operation: render
    capability: platform_report_markdown
    needs: [api_health_figures, tracker_items]
    gives: developer_report
    parameters: []
    reliability: 0.99
    error_codes: [timeout, unavailable]
    requests:
      - write the platform report in markdown
      - give me the platform report as a markdown file
  - name: convert_report_with_pandoc
    alternative_to: render_platform_report_markdown
    description: Builds the Markdown report of API health and tracker activity with Pandoc.
    reliability: 0.93
    error_codes: [unavailable, crashed]
