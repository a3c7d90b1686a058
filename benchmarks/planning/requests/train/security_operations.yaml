format_version: 1
domain: security_operations
tools:
  - {name: pull_signin_logs, description: "Collects the company's sign-in records.", needs: [log_platform], gives: logs, parameters: [{name: hours, type: integer, description: "Hours to look back."}]}
  - {name: pull_firewall_logs, description: "Collects records of network connections at the firewall.", needs: [log_platform], gives: logs, parameters: [{name: hours, type: integer, description: "Hours to look back."}]}
  - {name: pull_endpoint_logs, description: "Collects process activity from staff laptops.", needs: [log_platform], gives: logs, parameters: [{name: hours, type: integer, description: "Hours to look back."}]}
  - {name: detect_by_signature, description: "Finds events that match known attack patterns.", needs: [logs], gives: detections, parameters: [{name: rule_packs, type: array, description: "Rule sets applied."}]}
  - {name: detect_by_anomaly, description: "Finds events that depart from usual behaviour.", needs: [logs], gives: detections, parameters: [{name: sensitivity, type: number, description: "From 0 to 1."}]}
  - {name: enrich_with_reputation, description: "Adds what threat intelligence says about each address and file.", needs: [detections], gives: findings}
  - {name: enrich_with_ownership, description: "Adds the owner and importance of each affected asset.", needs: [detections], gives: findings}
  - {name: build_timeline, description: "Orders findings into the story of an incident.", needs: [findings], gives: timeline, parameters: [{name: time_zone, type: string, description: "Zone for the times."}]}
  - {name: write_forensic_report, description: "Writes a detailed technical account of an incident.", needs: [timeline], gives: incident_report, parameters: [{name: attach_evidence, type: boolean, description: "Whether raw events are attached."}]}
  - {name: write_leadership_update, description: "Writes a short non-technical account of an incident.", needs: [timeline], gives: incident_report}
  - {name: notify_regulator, description: "Files an incident report with the data protection authority.", needs: [incident_report], gives: notice_receipt, side_effect: true}
  - {name: notify_insurer, description: "Sends an incident report to the cyber insurer.", needs: [incident_report], gives: notice_receipt, side_effect: true}
  - {name: isolate_devices, description: "Cuts affected devices off from the network.", needs: [findings], gives: isolation_receipt, side_effect: true}
  - {name: block_addresses, description: "Blocks hostile addresses at the firewall.", needs: [findings], gives: block_receipt, side_effect: true, parameters: [{name: days, type: integer, description: "Length of the block."}]}
  - {name: force_password_reset, description: "Makes affected users choose a new password.", needs: [findings], gives: account_receipt, side_effect: true}
  - {name: suspend_accounts, description: "Disables affected users' accounts.", needs: [findings], gives: account_receipt, side_effect: true}
  - {name: list_server_weaknesses, description: "Lists known vulnerabilities in the servers' software inventory.", needs: [asset_inventory], gives: vulnerabilities}
  - {name: list_container_weaknesses, description: "Lists known vulnerabilities in container images.", needs: [asset_inventory], gives: vulnerabilities}
  - {name: rank_by_severity, description: "Orders vulnerabilities by CVSS score.", needs: [vulnerabilities], gives: fix_list, parameters: [{name: min_cvss, type: number, description: "Lowest score kept."}]}
  - {name: rank_by_exploitation, description: "Orders vulnerabilities by whether attackers are using them now.", needs: [vulnerabilities], gives: fix_list}
  - {name: plan_patching, description: "Fits fixes into maintenance windows.", needs: [fix_list], gives: patch_plan, parameters: [{name: allow_reboots, type: boolean, description: "Whether restarts are allowed."}]}
  - {name: raise_change_request, description: "Submits a patch plan to the change board.", needs: [patch_plan], gives: change_receipt, side_effect: true}
