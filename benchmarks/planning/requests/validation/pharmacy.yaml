format_version: 1
domain: pharmacy
tools:
  - {name: patient_name_lookup, description: "Finds a patient's record from their full name.", gives: patient, parameters: [{name: patient_name, type: string, description: "The patient's name."}]}
  - {name: patient_phone_lookup, description: "Finds a patient's record from the telephone number on file.", gives: patient, parameters: [{name: phone, type: string, description: "Telephone number."}]}
  - {name: allergy_profile, description: "Lists the drug allergies and past reactions recorded for a patient.", needs: [patient], gives: allergies}
  - {name: medication_history, description: "Lists what has been dispensed to a patient over a period.", needs: [patient], gives: history, parameters: [{name: months, type: integer, description: "Months to look back."}]}
  - {name: prescription_number_lookup, description: "Retrieves one prescription by its Rx number.", gives: prescription, parameters: [{name: rx_number, type: string, description: "The Rx number."}]}
  - {name: electronic_prescription_inbox, description: "Collects new prescriptions that prescribers have sent electronically.", gives: prescription}
  - {name: due_refill_selection, description: "Selects repeat prescriptions whose supply is about to run out.", gives: prescription, parameters: [{name: within_days, type: integer, description: "Days until the supply ends."}]}
  - {name: interaction_screening, description: "Checks a prescription for clashes with the other medicines its patient takes.", needs: [prescription], gives: interaction_report}
  - {name: prescriber_renewal_request, description: "Asks the prescriber to authorise further refills of a prescription.", needs: [prescription], gives: renewal_request, side_effect: true}
  - {name: insurance_claim_pricing, description: "Submits a prescription to the insurer and returns the copay.", needs: [prescription], gives: price, side_effect: true, parameters: [{name: plan_name, type: string, description: "The insurance plan."}]}
  - {name: cash_pricing, description: "Prices a prescription for a patient who pays without insurance.", needs: [prescription], gives: price, parameters: [{name: discount_percent, type: number, description: "Discount to apply."}]}
  - {name: bottle_fill, description: "Dispenses a screened prescription into an ordinary bottle.", needs: [prescription, interaction_report], gives: filled_order, side_effect: true, parameters: [{name: child_resistant, type: boolean, description: "Whether to use a safety cap."}]}
  - {name: blister_pack_fill, description: "Dispenses a screened prescription into weekly packs divided by day and time.", needs: [prescription, interaction_report], gives: filled_order, side_effect: true, parameters: [{name: weeks, type: integer, description: "Weeks of packs."}]}
  - {name: label_printing, description: "Prints the directions label for a filled order.", needs: [filled_order], gives: label, side_effect: true, parameters: [{name: language, type: string, description: "Language of the label."}]}
  - {name: pickup_text_notice, description: "Sends the patient a text message that a filled order is ready.", needs: [filled_order], gives: pickup_notice, side_effect: true}
  - {name: pickup_voice_notice, description: "Places an automated telephone call to say that a filled order is ready.", needs: [filled_order], gives: pickup_notice, side_effect: true}
  - {name: drug_stock_lookup, description: "Shows how much of a named drug is on the shelf.", gives: stock_item, parameters: [{name: drug, type: string, description: "Drug name and strength."}]}
  - {name: low_stock_selection, description: "Selects drugs that have fallen below their reorder level.", gives: stock_item}
  - {name: expired_stock_selection, description: "Selects stock that is past its expiry date.", gives: stock_item}
  - {name: wholesaler_order, description: "Orders more of the selected stock from the wholesaler.", needs: [stock_item], gives: purchase_order, side_effect: true, parameters: [{name: packs, type: integer, description: "Packs to order."}]}
  - {name: stock_quarantine, description: "Blocks the selected stock from being dispensed.", needs: [stock_item], gives: quarantine, side_effect: true, parameters: [{name: reason, type: string, description: "Reason to record."}]}
