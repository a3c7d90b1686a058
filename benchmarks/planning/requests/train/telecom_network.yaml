format_version: 1
domain: telecom_network
tools:
  - {name: site_code_lookup, description: "Retrieves one cell site from its site code.", gives: site, parameters: [{name: site_code, type: string, description: "The site's code."}]}
  - {name: nearby_site_search, description: "Finds the cell sites within a distance of a place.", gives: site, parameters: [{name: place, type: string, description: "A town, address or landmark."}, {name: radius_km, type: number, description: "Distance in kilometres."}]}
  - {name: congested_site_selection, description: "Selects the sites whose busy-hour load is above a threshold.", gives: site, parameters: [{name: load_percent, type: number, description: "Load threshold in percent."}]}
  - {name: battery_site_selection, description: "Selects the sites that have lost mains power and are running on batteries.", gives: site}
  - {name: active_alarm_listing, description: "Lists the alarms that are currently raised at a site.", needs: [site], gives: alarm, parameters: [{name: severities, type: array, description: "Severities to include."}]}
  - {name: alarm_history_retrieval, description: "Retrieves the past alarms of a site, including those that have cleared.", needs: [site], gives: alarm, parameters: [{name: hours, type: integer, description: "Hours to look back."}]}
  - {name: root_cause_analysis, description: "Correlates alarms to identify the underlying fault.", needs: [alarm], gives: fault}
  - {name: alarm_acknowledgement, description: "Marks alarms as seen by an operator.", needs: [alarm], gives: acknowledgement, side_effect: true}
  - {name: dropped_call_report, description: "Reports the rate of dropped voice calls at a site.", needs: [site], gives: performance_report}
  - {name: throughput_report, description: "Reports the mobile data speeds delivered by a site.", needs: [site], gives: performance_report}
  - {name: handover_report, description: "Reports how reliably phones pass between a site and its neighbours.", needs: [site], gives: performance_report}
  - {name: backhaul_link_lookup, description: "Identifies the link that connects a site to the core network.", needs: [site], gives: link}
  - {name: link_latency_test, description: "Measures delay and packet loss across a link.", needs: [link], gives: link_test, parameters: [{name: seconds, type: integer, description: "Length of the test in seconds."}]}
  - {name: fibre_break_location, description: "Runs an optical trace along a link to locate a break.", needs: [link], gives: link_test}
  - {name: traffic_failover, description: "Moves a link's traffic onto its standby link.", needs: [link], gives: failover, side_effect: true}
  - {name: affected_subscriber_identification, description: "Identifies the subscribers who depend on a site.", needs: [site], gives: subscribers}
  - {name: outage_text_notice, description: "Sends subscribers a text message about a service problem.", needs: [subscribers], gives: notice, side_effect: true, parameters: [{name: message, type: string, description: "The text to send."}]}
  - {name: goodwill_credit, description: "Credits an amount to each subscriber's bill.", needs: [subscribers], gives: credit, side_effect: true, parameters: [{name: amount, type: number, description: "Credit per subscriber."}]}
  - {name: remote_radio_restart, description: "Restarts the radio equipment at a site remotely.", needs: [site], gives: restart, side_effect: true, parameters: [{name: drain_first, type: boolean, description: "Whether calls are allowed to finish first."}]}
  - {name: antenna_tilt_adjustment, description: "Sets the electrical downtilt of a site's antennas.", needs: [site], gives: tilt_change, side_effect: true, parameters: [{name: degrees, type: number, description: "Downtilt in degrees."}]}
  - {name: field_repair_order, description: "Raises a work order for an engineer to repair a fault on site.", needs: [fault], gives: work_order, side_effect: true, parameters: [{name: title, type: string, description: "Title of the work order."}]}
