goals:
  infrastructure_alert_lookup:
    - what has been firing about our hosts and network?
  security_alert_lookup:
    - what has been firing about break-in attempts and odd logins?
  critical_alert_selection:
    - I only want to see the alerts at the top severity level
    - which of the alerts are rated critical?
  unacknowledged_alert_selection:
    - I only want to see the alerts that are still waiting for someone to ack them
    - which of the alerts has no one responded to yet?
  flapping_alert_selection:
    - I only want to see the alerts that go on and off over and over
    - which of the alerts keep firing, clearing and firing again?
  service_alert_grouping:
    - I'd like the alerts organised under the service that each one hits
    - we need a per-service view of what's alerting
  cause_alert_grouping:
    - I'd like the alerts organised under whatever probably triggered them
    - we need to see which alerts share an underlying fault
  technical_summarising:
    - engineering needs an account of the incident with all the technical specifics
    - I'd like an in-depth write-up of what's going on, pitched at SREs
  plain_summarising:
    - I need an account of the incident that someone outside IT could follow
    - I'd like a jargon-free write-up of what's going on
  action_template_lookup:
    - I need the template we use when the reader has to do something
  advisory_template_lookup:
    - I need the template we use for a heads-up that asks nothing of the reader
  message_composition:
    - I'd like a finished notice about the incident, in our standard template
    - we need the text of the announcement ready, though not sent to anyone yet
  on_call_lookup:
    - who is carrying the pager for the team?
  manager_lookup:
    - I need to know who manages the team
  service_owner_lookup:
    - who owns the team's services on the product side?
  contact_resolution:
    - I need an email address, phone number and time zone for each of the people
    - how can each of these people be contacted?
  immediate_scheduling:
    - I need a delivery schedule that has everyone hearing now, even in the middle of their night
    - we want send times set for this instant, do-not-disturb or not
  working_hours_scheduling:
    - I need a delivery schedule that has everyone hearing during their local office day
    - we want send times that won't disturb anybody outside work
  message_personalisation:
    - everyone should have their own timed copy of the notice waiting in the queue
    - I'd like individual messages queued up for the recipients, ready to go
  sms_dispatch:
    - the right people should get a text about the incident
    - I want word of this to reach people's mobiles by SMS
  email_dispatch:
    - the right people should get an e-mail about the incident
    - I want word of this to be waiting when people next check their email
  voice_dispatch:
    - the right people should get a call that reads out news of the incident
    - I want people to hear about this by voice, over the telephone
  chat_posting:
    - anyone following the chat channel should see a rundown of the incident
    - we want the bot to tell the channel what's going on
  alert_snoozing:
    - I want some peace from these alerts for a bit
    - the alerts should be silenced temporarily
  alert_escalation:
    - these alerts need to be with the next level of support
    - I want the alerts moved higher up the escalation chain
  handover_note_rendering:
    - whoever takes over from me needs a note on what's alerting and whom to ask
    - my shift is ending and I need something written for the handoff
  review_agenda_rendering:
    - we're holding a retrospective on the incident and need an agenda, with whom to invite
    - I need the list of topics and attendees for the review meeting
details:
  infrastructure_alert_lookup:
    - this is about trouble with our hosts and network
    - the alerts in question come from infrastructure monitoring
  security_alert_lookup:
    - this is about break-in attempts and odd logins
    - the alerts in question come from security monitoring
  critical_alert_selection:
    - anything below the top severity level can be ignored
    - an alert only counts if it's rated critical
  unacknowledged_alert_selection:
    - anything that someone has already acked can be ignored
    - an alert only counts if no one has responded to it yet
  flapping_alert_selection:
    - the ones that matter go on and off over and over
    - an alert only counts if it keeps firing, clearing and firing again
  service_alert_grouping:
    - alerts belong together when they hit the same service
    - it should be organised service by service
  cause_alert_grouping:
    - alerts belong together when they share an underlying fault
    - it should be organised by what probably triggered them
  technical_summarising:
    - the write-up should have all the technical specifics
    - readers will want the depth that an SRE would
  plain_summarising:
    - the write-up should be free of jargon
    - someone outside IT has to be able to follow it
  action_template_lookup:
    - the notice must make clear that the reader has to do something
    - we expect recipients to act, and the template should say so
  advisory_template_lookup:
    - the notice is just a heads-up and asks nothing of the reader
    - recipients needn't do anything, and the template should say so
  on_call_lookup:
    - the people concerned are those carrying the pager
    - by people I mean the team's current on-call rota
  manager_lookup:
    - the people concerned are those who manage the team
    - by people I mean the team's bosses
  service_owner_lookup:
    - the people concerned are those who own the team's services
    - by people I mean whoever is accountable for each service on the product side
  immediate_scheduling:
    - it can't wait, even if it's the middle of their night
    - delivery should be instant, do-not-disturb or not
  working_hours_scheduling:
    - it can wait until each person's local office day
    - nobody should be disturbed outside work
values:
  lookback_hours: ["The last {} h of alerts is what counts", "Alerts older than {} h don't matter"]
  max_words: ["The summary gets {} words at most", "Keep the write-up within {} words"]
  template_locale: ["The template's locale is {}", "We need the {} version of the template"]
  team_name: ['The team is "{}"', 'It falls to the "{}" team']
  sender_name: ['It should appear to come from "{}"', 'Recipients should see "{}" as the sender']
  chat_channel: ['The channel is "{}"', 'Everyone is watching "{}"']
  duration_minutes: ["That should hold for {} minutes", "After {} minutes the alerts can go back to normal"]
