format_version: 1
domain: construction_site
tools:
  - {name: current_drawing_lookup, description: "Fetches the latest issued revision of a drawing sheet.", gives: drawing, parameters: [{name: sheet, type: string, description: "Sheet number or title."}]}
  - {name: as_built_drawing_lookup, description: "Fetches the drawing that records what was actually built.", gives: drawing, parameters: [{name: sheet, type: string, description: "Sheet number or title."}]}
  - {name: quantity_takeoff, description: "Measures the quantities of material that a drawing calls for.", needs: [drawing], gives: quantities, parameters: [{name: waste_percent, type: number, description: "Allowance for waste."}]}
  - {name: cost_estimate, description: "Prices measured quantities at current rates.", needs: [quantities], gives: cost}
  - {name: material_purchase_order, description: "Orders measured quantities from a supplier.", needs: [quantities], gives: purchase_order, side_effect: true, parameters: [{name: supplier, type: string, description: "Who to buy from."}]}
  - {name: change_order_submission, description: "Submits an extra cost to the client for approval.", needs: [cost], gives: change_order, side_effect: true, parameters: [{name: title, type: string, description: "Name of the change."}]}
  - {name: information_request, description: "Sends the architect a formal question (RFI) about a drawing.", needs: [drawing], gives: rfi, side_effect: true, parameters: [{name: question, type: string, description: "What to ask."}]}
  - {name: delayed_activity_selection, description: "Selects the activities that are behind programme.", gives: activities, parameters: [{name: min_days_late, type: integer, description: "Least delay in days."}]}
  - {name: critical_path_selection, description: "Selects the activities that determine the completion date.", gives: activities}
  - {name: lookahead_selection, description: "Selects the activities planned for the coming weeks.", gives: activities, parameters: [{name: weeks, type: integer, description: "Weeks ahead."}]}
  - {name: weather_risk_assessment, description: "Compares activities with the forecast for rain, wind and frost.", needs: [activities], gives: weather_risk}
  - {name: permit_status_check, description: "Checks that activities have valid permits to work.", needs: [activities], gives: permit_status}
  - {name: activity_postponement, description: "Moves activities to a later date in the programme.", needs: [activities], gives: programme_change, side_effect: true, parameters: [{name: shift_days, type: integer, description: "Days to move them by."}]}
  - {name: crane_reservation, description: "Books tower crane time for activities.", needs: [activities], gives: crane_booking, side_effect: true, parameters: [{name: load_tonnes, type: number, description: "Heaviest lift."}]}
  - {name: snag_selection, description: "Selects open workmanship defects from the punch list.", gives: issues, parameters: [{name: areas, type: array, description: "Parts of the site."}]}
  - {name: safety_hazard_selection, description: "Selects unresolved hazards noted on safety walks.", gives: issues, parameters: [{name: areas, type: array, description: "Parts of the site."}]}
  - {name: issue_photo_retrieval, description: "Collects the photographs taken of issues.", needs: [issues], gives: photos}
  - {name: subcontractor_remedy_notice, description: "Instructs a subcontractor to put issues right.", needs: [issues], gives: notice, side_effect: true, parameters: [{name: subcontractor, type: string, description: "Firm responsible."}, {name: withhold_payment, type: boolean, description: "Hold payment until fixed."}]}
  - {name: issue_closeout, description: "Signs issues off as resolved.", needs: [issues], gives: closeout, side_effect: true}
  - {name: site_diary_entry, description: "Records a note in today's site diary.", gives: diary_entry, side_effect: true, parameters: [{name: note, type: string, description: "Text to record."}]}
