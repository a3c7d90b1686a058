format_version: 1
domain: mortgage_lending
tools:
  - {name: loan_number_lookup, description: "Retrieves one mortgage application by its loan number.", gives: application, parameters: [{name: loan_number, type: string, description: "The loan number."}]}
  - {name: borrower_name_search, description: "Finds applications by the name of the borrower.", gives: application, parameters: [{name: borrower, type: string, description: "Borrower's name."}]}
  - {name: stalled_application_selection, description: "Selects applications that have had no activity for some time.", gives: application, parameters: [{name: idle_days, type: integer, description: "Days without activity."}]}
  - {name: soft_credit_inquiry, description: "Obtains a credit report without affecting the borrower's score.", needs: [application], gives: credit_report}
  - {name: hard_credit_inquiry, description: "Obtains a full three-bureau report that is recorded on the borrower's file.", needs: [application], gives: credit_report, side_effect: true}
  - {name: payroll_income_verification, description: "Verifies salary through the employer's payroll records.", needs: [application], gives: income}
  - {name: tax_return_income_verification, description: "Verifies income from filed tax returns.", needs: [application], gives: income, parameters: [{name: tax_years, type: array, description: "Tax years to use."}]}
  - {name: debt_to_income_calculation, description: "Calculates the share of monthly income that goes on debts.", needs: [income, credit_report], gives: dti}
  - {name: automated_valuation, description: "Estimates the property's value from comparable sales, with no visit.", needs: [application], gives: valuation}
  - {name: onsite_appraisal, description: "Has an appraiser inspect and value the property.", needs: [application], gives: valuation, side_effect: true, parameters: [{name: rush, type: boolean, description: "Expedite the visit."}]}
  - {name: loan_to_value_calculation, description: "Calculates the loan as a share of the property's value.", needs: [application, valuation], gives: ltv}
  - {name: title_search, description: "Searches public records for liens and ownership defects.", needs: [application], gives: title_report}
  - {name: underwriting_evaluation, description: "Decides whether the loan meets the lending criteria.", needs: [dti, ltv], gives: underwriting_result}
  - {name: fixed_rate_quote, description: "Prices a mortgage whose rate never changes.", needs: [application], gives: quote, parameters: [{name: term_years, type: integer, description: "Length of the loan in years."}]}
  - {name: adjustable_rate_quote, description: "Prices a mortgage whose rate resets after an opening period.", needs: [application], gives: quote, parameters: [{name: intro_years, type: integer, description: "Years before the first reset."}]}
  - {name: amortization_schedule, description: "Lays out the principal and interest of every payment.", needs: [quote], gives: schedule, parameters: [{name: extra_payment, type: number, description: "Extra amount paid monthly."}]}
  - {name: rate_lock, description: "Guarantees the quoted rate for a period.", needs: [quote], gives: lock, side_effect: true, parameters: [{name: lock_days, type: integer, description: "Days to hold the rate."}]}
  - {name: missing_document_request, description: "Asks the borrower to provide documents.", needs: [application], gives: document_request, side_effect: true, parameters: [{name: documents, type: array, description: "Documents wanted."}]}
  - {name: commitment_letter_issuance, description: "Sends the borrower the formal loan offer.", needs: [underwriting_result], gives: commitment, side_effect: true}
  - {name: closing_appointment_booking, description: "Books the meeting at which the loan is signed.", needs: [commitment, title_report], gives: closing, side_effect: true, parameters: [{name: closing_date, type: string, description: "Day of the closing."}]}
