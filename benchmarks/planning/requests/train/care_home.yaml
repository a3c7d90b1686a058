format_version: 1
domain: care_home
tools:
  - {name: named_resident_lookup, description: "Finds a resident's record from their name.", gives: residents, parameters: [{name: resident_name, type: string, description: "Name of the resident."}]}
  - {name: wing_resident_selection, description: "Selects everyone who lives on one wing of the home.", gives: residents, parameters: [{name: wing, type: string, description: "Name of the wing."}]}
  - {name: recent_admission_selection, description: "Selects the residents who were admitted recently.", gives: residents, parameters: [{name: days, type: integer, description: "Days to look back."}]}
  - {name: overdue_review_selection, description: "Selects the residents whose care review is past its due date.", gives: residents}
  - {name: medication_chart_retrieval, description: "Retrieves the medicines prescribed for and given to residents.", needs: [residents], gives: medication_chart}
  - {name: missed_dose_audit, description: "Finds doses on a medication chart that were skipped or not signed for.", needs: [medication_chart], gives: dose_gaps}
  - {name: pharmacy_reorder, description: "Orders repeat medicines from the pharmacy.", needs: [medication_chart], gives: pharmacy_order, side_effect: true, parameters: [{name: medicines, type: array, description: "Medicines to order."}, {name: urgent, type: boolean, description: "Ask for same-day supply."}]}
  - {name: falls_risk_assessment, description: "Scores how likely residents are to fall.", needs: [residents], gives: assessment}
  - {name: nutrition_risk_assessment, description: "Scores malnutrition risk from weight and appetite.", needs: [residents], gives: assessment}
  - {name: pressure_ulcer_assessment, description: "Scores the risk of skin damage from sitting or lying still.", needs: [residents], gives: assessment}
  - {name: care_plan_drafting, description: "Drafts a care plan from a risk assessment.", needs: [assessment], gives: care_plan}
  - {name: care_plan_signoff_request, description: "Submits a care plan to a senior nurse for approval.", needs: [care_plan], gives: signoff_request, side_effect: true, parameters: [{name: approver, type: string, description: "Who approves it."}]}
  - {name: next_of_kin_lookup, description: "Looks up the family contact of each resident.", needs: [residents], gives: kin}
  - {name: family_email_update, description: "Sends an email to the family contacts.", needs: [kin], gives: family_notice, side_effect: true, parameters: [{name: message, type: string, description: "What to say."}]}
  - {name: family_text_update, description: "Sends a text message to the family contacts.", needs: [kin], gives: family_notice, side_effect: true, parameters: [{name: message, type: string, description: "What to say."}]}
  - {name: gp_visit_booking, description: "Books a doctor to see residents at the home.", needs: [residents], gives: gp_visit, side_effect: true, parameters: [{name: visit_date, type: string, description: "Day of the visit."}]}
  - {name: weight_recording, description: "Records a resident's weight.", needs: [residents], gives: weight_entry, side_effect: true, parameters: [{name: kilograms, type: number, description: "Weight in kilograms."}]}
  - {name: shift_handover_summary, description: "Summarises the recent care notes of residents for the incoming staff.", needs: [residents], gives: handover, parameters: [{name: hours, type: integer, description: "Hours to cover."}]}
  - {name: bed_vacancy_report, description: "Reports which rooms are unoccupied.", gives: vacancies}
