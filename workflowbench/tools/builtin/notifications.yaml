format_version: 1
domain: notifications
artifacts:
  alerting_account: the alerting account
  staff_directory: the staff directory
  template_library: the template library
  alert_feed: a feed of alerts
  relevant_alerts: a selection of alerts
  alert_groups: groups of alerts
  incident_summary: an incident summary
  message_template: a message template
  composed_message: a composed message
  recipient_list: a list of recipients
  contact_details: contact details
  delivery_schedule: a delivery schedule
  outbound_queue: queued messages
  dispatch_receipt: a receipt for the notifications
  chat_post_receipt: a receipt for the chat post
  alert_change_receipt: a receipt for the alert change
  incident_document: an incident document
tools:
  - name: fetch_infrastructure_alerts
    description: Fetches the alerts raised about servers and networks.
    operation: fetch
    capability: infrastructure_alert_lookup
    needs: [alerting_account]
    gives: alert_feed
    parameters:
      - name: lookback_hours
        type: integer
        description: Hours of history to include.
        examples: [1, 6, 24]
    reliability: 0.97
    error_codes: [unavailable, credentials_expired]
    requests:
      - get the infrastructure alerts
      - start from the alerts about our servers
  - name: poll_alertmanager_hosts
    alternative_to: fetch_infrastructure_alerts
    description: Polls Alertmanager for infrastructure alerts about servers and networks.
    reliability: 0.96
    error_codes: [timeout, unavailable, credentials_expired]

  - name: fetch_security_alerts
    description: Fetches the alerts raised about intrusions and suspicious sign-ins.
    operation: fetch
    capability: security_alert_lookup
    needs: [alerting_account]
    gives: alert_feed
    parameters:
      - name: lookback_hours
        type: integer
        description: Hours of history to include.
        examples: [1, 6, 24]
    reliability: 0.96
    error_codes: [timeout, rate_limited, unavailable]
    requests:
      - get the security alerts
      - start from the alerts about suspicious activity

  - name: keep_critical_alerts
    description: Keeps the alerts of critical severity.
    operation: filter
    capability: critical_alert_selection
    needs: [alert_feed]
    gives: relevant_alerts
    parameters: []
    reliability: 0.87
    error_codes: [timeout, unavailable]
    requests:
      - keep only the critical ones
      - focus on the most severe alerts
  - name: match_critical_severity_rule
    alternative_to: keep_critical_alerts
    description: Runs alerts through a rules engine that passes only the critical ones.
    reliability: 0.98
    error_codes: [timeout, unavailable, crashed]

  - name: keep_unacknowledged_alerts
    description: Keeps the alerts that nobody has acknowledged.
    operation: filter
    capability: unacknowledged_alert_selection
    needs: [alert_feed]
    gives: relevant_alerts
    parameters: []
    reliability: 0.93
    error_codes: [timeout, unavailable]
    requests:
      - keep only the unacknowledged ones
      - focus on the alerts nobody has picked up
  - name: query_unacknowledged_alerts
    alternative_to: keep_unacknowledged_alerts
    description: Indexes an alert feed and queries it for unacknowledged alerts.
    reliability: 0.87
    error_codes: [timeout, unavailable, crashed]

  - name: keep_flapping_alerts
    description: Keeps the alerts that fire and clear repeatedly.
    operation: filter
    capability: flapping_alert_selection
    needs: [alert_feed]
    gives: relevant_alerts
    parameters: []
    reliability: 0.95
    error_codes: [timeout, crashed]
    requests:
      - keep only the flapping ones
      - focus on the alerts that keep coming back

  - name: group_alerts_by_service
    description: Groups alerts by the service that they affect.
    operation: aggregate
    capability: service_alert_grouping
    needs: [relevant_alerts]
    gives: alert_groups
    parameters: []
    reliability: 0.82
    error_codes: [timeout, unavailable]
    requests:
      - group the alerts by service
      - bundle the alerts for each affected application

  - name: group_alerts_by_cause
    description: Groups alerts by their likely root cause.
    operation: aggregate
    capability: cause_alert_grouping
    needs: [relevant_alerts]
    gives: alert_groups
    parameters: []
    reliability: 0.84
    error_codes: [timeout, unavailable, crashed]
    requests:
      - group the alerts by root cause
      - bundle the alerts that stem from the same problem
  - name: correlate_alerts_with_api
    alternative_to: group_alerts_by_cause
    description: Groups alerts by likely root cause with a hosted correlation service.
    reliability: 0.83
    error_codes: [unavailable, credentials_expired]

  - name: write_technical_summary
    description: Summarises alert groups in technical detail for engineers.
    operation: transform
    capability: technical_summarising
    needs: [alert_groups]
    gives: incident_summary
    parameters:
      - name: max_words
        type: integer
        description: Longest allowed summary in words.
        examples: [50, 120, 250]
    reliability: 0.89
    error_codes: [unavailable, crashed]
    requests:
      - summarise them in technical detail
      - explain the situation for engineers

  - name: write_plain_summary
    description: Summarises alert groups in plain language without jargon.
    operation: transform
    capability: plain_summarising
    needs: [alert_groups]
    gives: incident_summary
    parameters:
      - name: max_words
        type: integer
        description: Longest allowed summary in words.
        examples: [50, 120, 250]
    reliability: 0.99
    error_codes: [timeout, unavailable, crashed]
    requests:
      - summarise them in plain language
      - explain the situation for non-technical readers
  - name: draft_plain_summary_with_llm
    alternative_to: write_plain_summary
    description: Drafts a jargon-free summary of alert groups with a hosted language model.
    reliability: 0.88
    error_codes: [unavailable, credentials_expired]

  - name: fetch_action_required_template
    description: Fetches the template that asks its reader to act.
    operation: fetch
    capability: action_template_lookup
    needs: [template_library]
    gives: message_template
    parameters:
      - name: template_locale
        type: string
        description: Locale of the template.
        examples: ["en-US", "de-DE", "ja-JP"]
    reliability: 0.81
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - word it as a call to action
      - use the action-required wording
  - name: read_action_template_from_git
    alternative_to: fetch_action_required_template
    description: Reads the action-required template from the library's Git repository.
    reliability: 0.97
    error_codes: [timeout, unavailable, credentials_expired]

  - name: fetch_advisory_template
    description: Fetches the template for notices that need no action.
    operation: fetch
    capability: advisory_template_lookup
    needs: [template_library]
    gives: message_template
    parameters:
      - name: template_locale
        type: string
        description: Locale of the template.
        examples: ["en-US", "de-DE", "ja-JP"]
    reliability: 0.90
    error_codes: [timeout, rate_limited, unavailable]
    requests:
      - word it as an advisory
      - use the for-your-information wording

  - name: fill_message_template
    description: Fills a message template with an incident summary.
    operation: render
    capability: message_composition
    needs: [incident_summary, message_template]
    gives: composed_message
    parameters: []
    reliability: 0.89
    error_codes: [timeout, unavailable]
    requests:
      - compose the message
      - put the summary into the template
  - name: render_message_with_jinja
    alternative_to: fill_message_template
    description: Renders an incident summary into a message template with Jinja.
    reliability: 0.94
    error_codes: [timeout, unavailable, crashed]

  - name: look_up_on_call_engineers
    description: Looks up the engineers who are on call for a team.
    operation: fetch
    capability: on_call_lookup
    needs: [staff_directory]
    gives: recipient_list
    parameters:
      - name: team_name
        type: string
        description: Team to look up.
        examples: ["platform", "payments", "search"]
    reliability: 0.88
    error_codes: [timeout, rate_limited, unavailable]
    requests:
      - address the on-call engineers
      - involve whoever is on duty
  - name: read_on_call_calendar
    alternative_to: look_up_on_call_engineers
    description: Reads a team's on-call engineers from the rota calendar.
    reliability: 0.85
    error_codes: [timeout, unavailable, credentials_expired]

  - name: look_up_team_managers
    description: Looks up the managers of a team.
    operation: fetch
    capability: manager_lookup
    needs: [staff_directory]
    gives: recipient_list
    parameters:
      - name: team_name
        type: string
        description: Team to look up.
        examples: ["platform", "payments", "search"]
    reliability: 0.95
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - address the team's managers
      - involve the team's leadership

  - name: look_up_service_owners
    description: Looks up the product owners of a team's services.
    operation: fetch
    capability: service_owner_lookup
    needs: [staff_directory]
    gives: recipient_list
    parameters:
      - name: team_name
        type: string
        description: Team to look up.
        examples: ["platform", "payments", "search"]
    reliability: 0.86
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - address the service owners
      - involve the product owners of the services

  - name: resolve_contact_details
    description: Fetches each recipient's email address, phone number and time zone.
    operation: fetch
    capability: contact_resolution
    needs: [recipient_list]
    gives: contact_details
    parameters: []
    reliability: 0.98
    error_codes: [timeout, rate_limited, unavailable]
    requests:
      - look up how to reach them
      - get the recipients' contact details
  - name: query_ldap_contacts
    alternative_to: resolve_contact_details
    description: Reads each recipient's contact details over LDAP.
    reliability: 0.92
    error_codes: [timeout, unavailable, credentials_expired]

  - name: schedule_immediate_delivery
    description: Schedules delivery for now, overriding quiet hours.
    operation: compute
    capability: immediate_scheduling
    needs: [contact_details]
    gives: delivery_schedule
    parameters: []
    reliability: 0.91
    error_codes: [timeout, unavailable]
    requests:
      - reach people right away
      - ignore everyone's quiet hours
  - name: override_quiet_hours
    alternative_to: schedule_immediate_delivery
    description: Rebuilds each recipient's notification rules so that delivery happens at once.
    reliability: 0.85
    error_codes: [timeout, unavailable, crashed]

  - name: schedule_working_hours_delivery
    description: Schedules delivery within each recipient's local working hours.
    operation: compute
    capability: working_hours_scheduling
    needs: [contact_details]
    gives: delivery_schedule
    parameters: []
    reliability: 0.94
    error_codes: [timeout, crashed]
    requests:
      - reach people only in their working hours
      - respect everyone's quiet hours

  - name: personalise_messages
    description: Prepares a timed, personal copy of a message for each recipient.
    operation: join
    capability: message_personalisation
    needs: [composed_message, delivery_schedule]
    gives: outbound_queue
    parameters: []
    reliability: 0.90
    error_codes: [timeout, crashed]
    requests:
      - prepare a copy for each recipient
      - personalise the message

  - name: send_sms_notifications
    description: Sends queued messages as text messages.
    operation: send
    capability: sms_dispatch
    needs: [outbound_queue]
    gives: dispatch_receipt
    parameters:
      - name: sender_name
        type: string
        description: Name that recipients see as the sender.
        examples: ["Operations", "Reliability desk"]
    side_effect: true
    reliability: 0.91
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]
    requests:
      - notify them by text message
      - send the message as an sms
  - name: send_sms_via_backup_carrier
    alternative_to: send_sms_notifications
    description: Sends queued messages as text messages through a second carrier.
    reliability: 0.92
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]

  - name: send_email_notifications
    description: Sends queued messages by email.
    operation: send
    capability: email_dispatch
    needs: [outbound_queue]
    gives: dispatch_receipt
    parameters:
      - name: sender_name
        type: string
        description: Name that recipients see as the sender.
        examples: ["Operations", "Reliability desk"]
    side_effect: true
    reliability: 0.80
    error_codes: [timeout, credentials_expired]
    requests:
      - notify them by email
      - send the message to their inboxes

  - name: place_voice_calls
    description: Phones each recipient and reads the message aloud.
    operation: send
    capability: voice_dispatch
    needs: [outbound_queue]
    gives: dispatch_receipt
    parameters:
      - name: sender_name
        type: string
        description: Name that recipients see as the sender.
        examples: ["Operations", "Reliability desk"]
    side_effect: true
    reliability: 0.83
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]
    requests:
      - notify them by phone call
      - ring them with the message

  - name: post_summary_to_chat
    description: Posts an incident summary in a chat channel as a bot.
    operation: send
    capability: chat_posting
    needs: [incident_summary]
    gives: chat_post_receipt
    parameters:
      - name: chat_channel
        type: string
        description: Chat channel to post in.
        examples: ["#incidents", "#ops-updates"]
    side_effect: true
    reliability: 0.82
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]
    requests:
      - post the summary in the chat channel
      - share the summary in team chat
  - name: post_via_incoming_webhook
    alternative_to: post_summary_to_chat
    description: Posts an incident summary in a chat channel through an incoming webhook.
    reliability: 0.99
    error_codes: [timeout, rate_limited, unavailable]

  - name: snooze_alerts
    description: Silences alerts for a set time.
    operation: update
    capability: alert_snoozing
    needs: [relevant_alerts, alerting_account]
    gives: alert_change_receipt
    parameters:
      - name: duration_minutes
        type: integer
        description: Minutes for which the change lasts.
        examples: [30, 120, 480]
    side_effect: true
    reliability: 0.92
    error_codes: [timeout, rate_limited, unavailable]
    requests:
      - snooze those alerts
      - mute those alerts for a while

  - name: escalate_alerts
    description: Raises alerts to the next escalation tier for a set time.
    operation: update
    capability: alert_escalation
    needs: [relevant_alerts, alerting_account]
    gives: alert_change_receipt
    parameters:
      - name: duration_minutes
        type: integer
        description: Minutes for which the change lasts.
        examples: [30, 120, 480]
    side_effect: true
    reliability: 0.86
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]
    requests:
      - escalate those alerts
      - bump those alerts up a tier
  - name: trigger_escalation_policy
    alternative_to: escalate_alerts
    description: Escalates alerts for a set time by triggering the paging service's policy.
    reliability: 0.84
    error_codes: [timeout, unavailable, credentials_expired]

  - name: render_handover_note
    description: Writes a shift handover note that lists alert groups and the people to ask.
    operation: render
    capability: handover_note_rendering
    needs: [alert_groups, recipient_list]
    gives: incident_document
    parameters: []
    reliability: 0.90
    error_codes: [timeout, unavailable, crashed]
    requests:
      - write a shift handover note
      - prepare a briefing for the next shift

  - name: render_incident_review_agenda
    description: Writes a review meeting agenda that lists alert groups and the people to invite.
    operation: render
    capability: review_agenda_rendering
    needs: [alert_groups, recipient_list]
    gives: incident_document
    parameters: []
    reliability: 0.93
    error_codes: [timeout, unavailable, crashed]
    requests:
      - write an agenda for the incident review
      - prepare the post-mortem meeting
