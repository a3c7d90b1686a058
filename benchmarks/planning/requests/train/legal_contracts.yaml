format_version: 1
domain: legal_contracts
tools:
  - {name: open_supplier_contracts, description: "Opens agreements under which the company buys.", needs: [contract_repository], gives: contracts, parameters: [{name: counterparty, type: string, description: "The other party."}]}
  - {name: open_customer_contracts, description: "Opens agreements under which the company sells.", needs: [contract_repository], gives: contracts, parameters: [{name: counterparty, type: string, description: "The other party."}]}
  - {name: open_ndas, description: "Opens confidentiality agreements.", needs: [contract_repository], gives: contracts, parameters: [{name: counterparty, type: string, description: "The other party."}]}
  - {name: extract_clauses, description: "Splits contracts into clauses labelled by topic.", needs: [contracts], gives: clauses, parameters: [{name: topics, type: array, description: "Topics to keep."}]}
  - {name: compare_to_playbook, description: "Finds where clauses depart from the company's standard positions.", needs: [clauses], gives: deviations}
  - {name: compare_to_prior_draft, description: "Finds where clauses changed since the previous draft.", needs: [clauses], gives: deviations}
  - {name: compare_to_statute, description: "Finds where clauses conflict with the law of a jurisdiction.", needs: [clauses], gives: deviations, parameters: [{name: jurisdiction, type: string, description: "Whose law applies."}]}
  - {name: rate_money_risk, description: "Rates deviations by possible financial loss.", needs: [deviations], gives: risk_ratings, parameters: [{name: materiality, type: number, description: "Smallest loss that matters."}]}
  - {name: rate_privacy_risk, description: "Rates deviations by danger to personal data.", needs: [deviations], gives: risk_ratings}
  - {name: write_board_brief, description: "Sums up the risks in a page for non-lawyers.", needs: [risk_ratings], gives: advice, parameters: [{name: max_words, type: integer, description: "Length limit."}]}
  - {name: write_legal_memo, description: "Analyses the risks in full for lawyers.", needs: [risk_ratings], gives: advice, parameters: [{name: cite_cases, type: boolean, description: "Whether case law is cited."}]}
  - {name: request_counsel_approval, description: "Sends advice to the general counsel for sign-off.", needs: [advice], gives: approval_receipt, side_effect: true}
  - {name: redline_firm, description: "Marks up the contract to restore the company's preferred wording.", needs: [deviations], gives: redline}
  - {name: redline_compromise, description: "Marks up the contract with fallback wording that meets the other side halfway.", needs: [deviations], gives: redline}
  - {name: send_to_counterparty, description: "Emails the markup to the other side.", needs: [redline], gives: markup_receipt, side_effect: true, parameters: [{name: address, type: string, description: "Recipient's address."}]}
  - {name: save_to_matter, description: "Saves the markup in the internal matter file.", needs: [redline], gives: markup_receipt, side_effect: true, parameters: [{name: matter_number, type: string, description: "Matter reference."}]}
  - {name: make_clean_copy, description: "Accepts all tracked changes to give a final text.", needs: [redline], gives: clean_copy}
  - {name: start_esignature, description: "Circulates the final text for electronic signature.", needs: [clean_copy], gives: signature_receipt, side_effect: true}
  - {name: start_wet_signature, description: "Prints the final text for signing in ink.", needs: [clean_copy], gives: signature_receipt, side_effect: true, parameters: [{name: originals, type: integer, description: "Number of originals."}]}
  - {name: list_renewal_dates, description: "Lists the dates on which contracts renew or notice is due.", needs: [clauses], gives: key_dates}
  - {name: list_payment_dates, description: "Lists the dates on which payments fall due.", needs: [clauses], gives: key_dates}
  - {name: diarise_dates, description: "Puts reminders for key dates in the legal calendar.", needs: [key_dates], gives: diary_receipt, side_effect: true, parameters: [{name: days_before, type: integer, description: "Days of warning."}]}
