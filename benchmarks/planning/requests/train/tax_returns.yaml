format_version: 1
domain: tax_returns
tools:
  - {name: find_client, description: "Find a client by name.", gives: client, parameters: [{name: client_name, type: string, description: "Client's name."}]}
  - {name: get_client_by_id, description: "Get a client by ID.", gives: client, parameters: [{name: client_id, type: string, description: "Client ID."}]}
  - {name: list_unfiled_clients, description: "List clients who have not filed this season.", gives: client}
  - {name: request_documents, description: "Ask a client for missing paperwork.", needs: [client], gives: document_request, side_effect: true, parameters: [{name: forms, type: array, description: "Documents wanted."}]}
  - {name: import_w2, description: "Import wages from employer W-2 forms.", needs: [client], gives: income}
  - {name: import_1099, description: "Import freelance income from 1099 forms.", needs: [client], gives: income}
  - {name: scan_income_pdf, description: "Extract income from a scanned file.", needs: [client], gives: income, parameters: [{name: path, type: string, description: "File path."}]}
  - {name: apply_standard_deduction, description: "Use the flat standard deduction.", needs: [client], gives: deduction}
  - {name: itemize_deductions, description: "Add up individual deductible expenses.", needs: [client], gives: deduction, parameters: [{name: categories, type: array, description: "Expense categories."}]}
  - {name: prepare_return, description: "Compute a draft federal return.", needs: [income, deduction], gives: tax_return, parameters: [{name: joint, type: boolean, description: "File jointly with a spouse."}, {name: dependents, type: integer, description: "Number of dependents."}]}
  - {name: get_prior_return, description: "Fetch a return from an earlier year.", needs: [client], gives: tax_return, parameters: [{name: year, type: integer, description: "Tax year."}]}
  - {name: score_audit_risk, description: "Rate how likely a return is to be audited.", needs: [tax_return], gives: risk_score}
  - {name: derive_state_return, description: "Build a state return from a federal one.", needs: [tax_return], gives: state_return, parameters: [{name: state, type: string, description: "US state."}]}
  - {name: estimate_quarterlies, description: "Compute next year's quarterly estimated payments.", needs: [tax_return], gives: quarterly_estimates}
  - {name: collect_signature, description: "Get the client's e-signature on a return.", needs: [tax_return], gives: signed_return, side_effect: true}
  - {name: efile_return, description: "Transmit a signed return to the IRS.", needs: [signed_return], gives: filing, side_effect: true}
  - {name: paper_file_return, description: "Print a signed return and mail it to the IRS.", needs: [signed_return], gives: filing, side_effect: true, parameters: [{name: certified, type: boolean, description: "Use certified mail."}]}
  - {name: get_refund_status, description: "Check progress of a client's refund.", needs: [client], gives: refund_status}
  - {name: file_extension, description: "Request more time to file.", needs: [client], gives: extension, side_effect: true}
  - {name: schedule_tax_payment, description: "Schedule a bank debit to the IRS.", needs: [client], gives: payment, side_effect: true, parameters: [{name: amount, type: number, description: "Dollars."}, {name: pay_date, type: string, description: "Debit date."}]}
