format_version: 1
domain: dental_practice
tools:
  - {name: patient_name_lookup, description: "Finds a registered patient by their name.", gives: patients, parameters: [{name: patient_name, type: string, description: "The patient's name."}]}
  - {name: overdue_recall_selection, description: "Selects the patients who are overdue for their routine check-up.", gives: patients, parameters: [{name: months_overdue, type: integer, description: "Least number of months overdue."}]}
  - {name: missed_appointment_selection, description: "Selects the patients who failed to attend a recent appointment.", gives: patients}
  - {name: day_list_selection, description: "Selects the patients who are booked in on a given day.", gives: patients, parameters: [{name: day, type: string, description: "The day in the diary."}]}
  - {name: medical_history_review, description: "Lists each patient's allergies, medicines and medical conditions.", needs: [patients], gives: medical_history}
  - {name: tooth_chart_retrieval, description: "Retrieves the chart of fillings, decay and missing teeth for each patient.", needs: [patients], gives: tooth_chart}
  - {name: bitewing_retrieval, description: "Retrieves the latest bitewing X-rays of the back teeth.", needs: [patients], gives: radiographs}
  - {name: panoramic_retrieval, description: "Retrieves the latest panoramic X-ray of the whole jaw.", needs: [patients], gives: radiographs}
  - {name: treatment_plan_drafting, description: "Drafts a treatment plan from the tooth chart.", needs: [tooth_chart], gives: treatment_plan, parameters: [{name: procedure, type: string, description: "The main procedure."}, {name: teeth, type: array, description: "Numbers of the teeth to treat."}]}
  - {name: private_fee_estimate, description: "Prices a treatment plan for a patient who pays the whole cost themselves.", needs: [treatment_plan], gives: estimate, parameters: [{name: discount_percent, type: number, description: "Discount in percent."}]}
  - {name: insured_fee_estimate, description: "Prices a treatment plan after the insurer's contribution.", needs: [treatment_plan], gives: estimate, parameters: [{name: insurer, type: string, description: "The insurance company."}]}
  - {name: instalment_agreement, description: "Sets up monthly payments that cover an estimate.", needs: [estimate], gives: payment_plan, side_effect: true, parameters: [{name: instalments, type: integer, description: "Number of monthly payments."}]}
  - {name: routine_slot_search, description: "Finds free ordinary appointments in the diary.", gives: slots, parameters: [{name: clinician, type: string, description: "Dentist or hygienist."}, {name: minutes, type: integer, description: "Length in minutes."}]}
  - {name: emergency_slot_search, description: "Finds the same-day appointments that are held back for urgent cases.", gives: slots}
  - {name: appointment_booking, description: "Books patients into free slots.", needs: [patients, slots], gives: booking, side_effect: true}
  - {name: text_reminder_dispatch, description: "Sends patients a reminder by text message.", needs: [patients], gives: reminder, side_effect: true, parameters: [{name: message, type: string, description: "The wording to send."}]}
  - {name: postal_reminder_dispatch, description: "Prints and posts a reminder letter to patients.", needs: [patients], gives: reminder, side_effect: true}
  - {name: laboratory_order, description: "Orders the crowns, bridges or dentures in a treatment plan from the dental laboratory.", needs: [treatment_plan], gives: lab_order, side_effect: true, parameters: [{name: shade, type: string, description: "Tooth shade code."}, {name: rush, type: boolean, description: "Whether to use the express service."}]}
  - {name: specialist_referral, description: "Refers a patient to a specialist, enclosing X-rays and medical history.", needs: [radiographs, medical_history], gives: referral, side_effect: true, parameters: [{name: specialist, type: string, description: "The specialist or clinic."}]}
