format_version: 1
domain: building_access
tools:
  - {name: cardholder_lookup, description: "Finds a person in the access system by name.", gives: cardholder, parameters: [{name: person, type: string, description: "Name of the person."}]}
  - {name: badge_number_lookup, description: "Finds the person to whom a badge number was issued.", gives: cardholder, parameters: [{name: badge_number, type: string, description: "Number printed on the badge."}]}
  - {name: dormant_cardholder_selection, description: "Selects the people who have not used their badge for a long time.", gives: cardholder, parameters: [{name: unused_days, type: integer, description: "Days since the badge was last used."}]}
  - {name: door_lookup, description: "Finds a controlled door by its name.", gives: door, parameters: [{name: door_name, type: string, description: "Name of the door."}]}
  - {name: floor_door_listing, description: "Lists every controlled door on one floor.", gives: door, parameters: [{name: floor, type: integer, description: "Floor number."}]}
  - {name: held_open_door_selection, description: "Selects the doors that have been left standing open.", gives: door}
  - {name: door_event_history, description: "Retrieves the badge swipes recorded at a door.", needs: [door], gives: events, parameters: [{name: hours, type: integer, description: "Hours to look back."}]}
  - {name: cardholder_event_history, description: "Retrieves the badge swipes that a person has made anywhere in the building.", needs: [cardholder], gives: events, parameters: [{name: hours, type: integer, description: "Hours to look back."}]}
  - {name: denied_entry_analysis, description: "Picks out the refused swipes and explains why each was refused.", needs: [events], gives: findings}
  - {name: after_hours_analysis, description: "Picks out the swipes made outside normal working hours.", needs: [events], gives: findings}
  - {name: audit_report_generation, description: "Writes the findings of an analysis into a formal audit report.", needs: [findings], gives: report, parameters: [{name: title, type: string, description: "Title of the report."}]}
  - {name: report_distribution, description: "Emails an audit report to a list of recipients.", needs: [report], gives: distribution, side_effect: true, parameters: [{name: recipients, type: array, description: "Email addresses."}]}
  - {name: permission_review, description: "Lists the doors that a person is currently allowed to open.", needs: [cardholder], gives: permissions}
  - {name: reader_health_check, description: "Reports the connection and battery state of a door's card reader.", needs: [door], gives: reader_status}
  - {name: permanent_access_grant, description: "Allows a person to open a door with no end date.", needs: [cardholder, door], gives: grant, side_effect: true}
  - {name: temporary_access_grant, description: "Allows a person to open a door for a limited number of days.", needs: [cardholder, door], gives: grant, side_effect: true, parameters: [{name: valid_days, type: integer, description: "Days until the access ends."}]}
  - {name: badge_suspension, description: "Disables a person's badge so that it opens nothing.", needs: [cardholder], gives: suspension, side_effect: true, parameters: [{name: reason, type: string, description: "Reason to record."}]}
  - {name: replacement_badge_printing, description: "Prints a new badge for an existing cardholder.", needs: [cardholder], gives: badge, side_effect: true, parameters: [{name: with_photo, type: boolean, description: "Print the person's photograph."}]}
  - {name: remote_door_release, description: "Unlocks a door for a few seconds from the security desk.", needs: [door], gives: door_command, side_effect: true, parameters: [{name: seconds, type: integer, description: "Seconds to stay unlocked."}]}
  - {name: door_lockdown, description: "Locks a door against all badges until further notice.", needs: [door], gives: door_command, side_effect: true}
  - {name: visitor_registration, description: "Registers an expected visitor with a cardholder as host.", needs: [cardholder], gives: visitor_pass, side_effect: true, parameters: [{name: visitor, type: string, description: "Name of the visitor."}]}
