format_version: 1
domain: finance
artifacts:
  bank_connection: the bank connection
  general_ledger: the general ledger
  invoice_inbox: the invoice inbox
  market_data_feed: the market data feed
  bank_statement: a bank statement
  bank_transactions: bank transactions
  exchange_rates: exchange rates
  converted_transactions: transactions in one currency
  ledger_entries: ledger entries
  bank_reconciliation: a bank reconciliation
  reconciling_items: reconciling items
  adjusting_journal: an adjusting journal
  journal_receipt: a receipt for the journal
  supplier_invoices: supplier invoices
  payable_invoices: invoices to pay
  cash_forecast: a cash forecast
  supplier_payment_receipt: a receipt for the payments
  forecast_approval_receipt: a receipt for the approval request
  treasury_document: a treasury document
tools:
  - name: fetch_operating_statement
    description: Fetches the operating account's statement through open banking.
    operation: fetch
    capability: operating_statement_download
    needs: [bank_connection]
    gives: bank_statement
    parameters:
      - name: accounting_period
        type: string
        description: Month to work on.
        examples: ["2025-03", "2025-06", "2025-09"]
    reliability: 0.93
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - use the operating account's statement
      - start from our main bank account
  - name: download_operating_mt940
    alternative_to: fetch_operating_statement
    description: Downloads the operating account's statement as an MT940 file.
    reliability: 0.92
    error_codes: [timeout, unavailable, credentials_expired]

  - name: fetch_reserve_statement
    description: Fetches the reserve account's statement through open banking.
    operation: fetch
    capability: reserve_statement_download
    needs: [bank_connection]
    gives: bank_statement
    parameters:
      - name: accounting_period
        type: string
        description: Month to work on.
        examples: ["2025-03", "2025-06", "2025-09"]
    reliability: 0.92
    error_codes: [timeout, rate_limited, credentials_expired]
    requests:
      - use the reserve account's statement
      - start from our savings account

  - name: parse_bank_statement
    description: Parses a bank statement into dated transactions.
    operation: parse
    capability: statement_parsing
    needs: [bank_statement]
    gives: bank_transactions
    parameters: []
    reliability: 0.93
    error_codes: [timeout, crashed]
    requests:
      - parse the statement
      - list the transactions on the statement

  - name: fetch_closing_rates
    description: Fetches the exchange rates at the close of the period.
    operation: fetch
    capability: closing_rate_lookup
    needs: [market_data_feed]
    gives: exchange_rates
    parameters:
      - name: reporting_currency
        type: string
        description: Currency in which results are stated.
        examples: ["USD", "EUR", "CHF"]
    reliability: 0.80
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - convert at closing rates
      - use the period-end exchange rates
  - name: download_central_bank_closing_rates
    alternative_to: fetch_closing_rates
    description: Downloads the central bank's period-end exchange rates.
    reliability: 0.94
    error_codes: [timeout, unavailable, credentials_expired]

  - name: fetch_average_rates
    description: Fetches the exchange rates averaged over the period.
    operation: fetch
    capability: average_rate_lookup
    needs: [market_data_feed]
    gives: exchange_rates
    parameters:
      - name: reporting_currency
        type: string
        description: Currency in which results are stated.
        examples: ["USD", "EUR", "CHF"]
    reliability: 0.84
    error_codes: [timeout, credentials_expired]
    requests:
      - convert at average rates
      - use the period's mean exchange rates

  - name: fetch_budget_rates
    description: Fetches the exchange rates that were fixed for the annual budget.
    operation: fetch
    capability: budget_rate_lookup
    needs: [market_data_feed]
    gives: exchange_rates
    parameters:
      - name: reporting_currency
        type: string
        description: Currency in which results are stated.
        examples: ["USD", "EUR", "CHF"]
    reliability: 0.96
    error_codes: [timeout, rate_limited, unavailable]
    requests:
      - convert at budget rates
      - use the exchange rates from the annual plan

  - name: convert_transaction_currency
    description: Restates every transaction in the reporting currency.
    operation: transform
    capability: currency_conversion
    needs: [bank_transactions, exchange_rates]
    gives: converted_transactions
    parameters: []
    reliability: 0.90
    error_codes: [timeout, unavailable]
    requests:
      - restate the transactions in one currency
      - convert the foreign amounts
  - name: revalue_transactions_in_batch
    alternative_to: convert_transaction_currency
    description: Restates transactions in the reporting currency with the batch revaluation job.
    reliability: 0.83
    error_codes: [timeout, unavailable, crashed]

  - name: fetch_cash_book_entries
    description: Fetches a period's cash book entries from the ledger.
    operation: fetch
    capability: cash_book_lookup
    needs: [general_ledger]
    gives: ledger_entries
    parameters:
      - name: accounting_period
        type: string
        description: Month to work on.
        examples: ["2025-03", "2025-06", "2025-09"]
    reliability: 0.84
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - get the cash book entries
      - pull the period's ledger postings
  - name: export_cash_book_report
    alternative_to: fetch_cash_book_entries
    description: Exports a period's cash book entries through the ledger's reporting API.
    reliability: 0.85
    error_codes: [timeout, rate_limited, unavailable]

  - name: reconcile_by_reference
    description: Matches bank transactions to ledger entries by payment reference.
    operation: join
    capability: reference_reconciliation
    needs: [converted_transactions, ledger_entries]
    gives: bank_reconciliation
    parameters:
      - name: amount_tolerance
        type: number
        description: Largest difference that still counts as a match.
        examples: [0.01, 0.5, 2.5]
    reliability: 0.86
    error_codes: [timeout, unavailable, crashed]
    requests:
      - reconcile by payment reference
      - match bank lines to the books on their reference

  - name: reconcile_by_value_date
    description: Matches bank transactions to ledger entries by value date.
    operation: join
    capability: value_date_reconciliation
    needs: [converted_transactions, ledger_entries]
    gives: bank_reconciliation
    parameters:
      - name: amount_tolerance
        type: number
        description: Largest difference that still counts as a match.
        examples: [0.01, 0.5, 2.5]
    reliability: 0.89
    error_codes: [unavailable, crashed]
    requests:
      - reconcile by value date
      - match bank lines to the books on the day they cleared
  - name: auto_match_by_date_api
    alternative_to: reconcile_by_value_date
    description: Matches bank transactions to ledger entries by value date with a hosted service.
    reliability: 0.88
    error_codes: [timeout, rate_limited, unavailable]

  - name: list_unbooked_bank_fees
    description: Lists the bank charges that are missing from the ledger.
    operation: filter
    capability: unbooked_fee_selection
    needs: [bank_reconciliation]
    gives: reconciling_items
    parameters: []
    reliability: 0.90
    error_codes: [timeout, unavailable]
    requests:
      - find the bank fees we have not booked
      - pick out the unrecorded bank charges
  - name: scan_for_bank_charges
    alternative_to: list_unbooked_bank_fees
    description: Scans a reconciliation with audit rules for bank charges that were never booked.
    reliability: 0.90
    error_codes: [timeout, unavailable, crashed]

  - name: list_unbooked_interest
    description: Lists the interest that is missing from the ledger.
    operation: filter
    capability: unbooked_interest_selection
    needs: [bank_reconciliation]
    gives: reconciling_items
    parameters: []
    reliability: 0.82
    error_codes: [timeout, unavailable]
    requests:
      - find the interest we have not booked
      - pick out the unrecorded interest

  - name: list_duplicate_postings
    description: Lists the ledger entries that were booked twice.
    operation: filter
    capability: duplicate_posting_selection
    needs: [bank_reconciliation]
    gives: reconciling_items
    parameters: []
    reliability: 0.91
    error_codes: [timeout, unavailable]
    requests:
      - find the entries we booked twice
      - pick out the duplicated postings
  - name: scan_for_double_entries
    alternative_to: list_duplicate_postings
    description: Scans a reconciliation with audit rules for entries booked twice.
    reliability: 0.89
    error_codes: [timeout, unavailable, crashed]

  - name: draft_itemised_journal
    description: Drafts a correcting journal with one line for each item.
    operation: transform
    capability: itemised_journal_drafting
    needs: [reconciling_items]
    gives: adjusting_journal
    parameters:
      - name: cost_centre
        type: string
        description: Cost centre that bears the entries.
        examples: ["CC-100", "CC-240"]
    reliability: 0.81
    error_codes: [timeout, unavailable]
    requests:
      - draft a journal line for every item
      - correct the books item by item
  - name: generate_itemised_journal_api
    alternative_to: draft_itemised_journal
    description: Has the close management service draft one correcting line for each item.
    reliability: 0.88
    error_codes: [timeout, unavailable, credentials_expired]

  - name: draft_netted_journal
    description: Drafts a correcting journal with one net line for each account.
    operation: transform
    capability: netted_journal_drafting
    needs: [reconciling_items]
    gives: adjusting_journal
    parameters:
      - name: cost_centre
        type: string
        description: Cost centre that bears the entries.
        examples: ["CC-100", "CC-240"]
    reliability: 0.98
    error_codes: [timeout, unavailable]
    requests:
      - draft one net journal line per account
      - correct the books with netted totals

  - name: post_journal_to_ledger
    description: Posts a journal to the general ledger as final.
    operation: write
    capability: journal_posting
    needs: [adjusting_journal, general_ledger]
    gives: journal_receipt
    parameters: []
    side_effect: true
    reliability: 0.92
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - post the journal as final
      - commit the corrections to the ledger
  - name: import_final_journal_file
    alternative_to: post_journal_to_ledger
    description: Posts a journal as final through the ledger's file import.
    reliability: 0.96
    error_codes: [timeout, unavailable, credentials_expired]

  - name: park_journal_for_review
    description: Saves a journal in the ledger as parked, to be reviewed.
    operation: write
    capability: journal_parking
    needs: [adjusting_journal, general_ledger]
    gives: journal_receipt
    parameters: []
    side_effect: true
    reliability: 0.83
    error_codes: [timeout, credentials_expired]
    requests:
      - park the journal for review
      - save the corrections in the ledger without posting them

  - name: extract_invoice_fields
    description: Extracts the supplier, amount and terms from each invoice received.
    operation: parse
    capability: invoice_extraction
    needs: [invoice_inbox]
    gives: supplier_invoices
    parameters: []
    reliability: 0.95
    error_codes: [timeout, unavailable, crashed]
    requests:
      - read the supplier invoices
      - capture the bills in the inbox
  - name: capture_invoices_with_ocr
    alternative_to: extract_invoice_fields
    description: Extracts each invoice's supplier, amount and terms with a hosted OCR service.
    reliability: 0.98
    error_codes: [unavailable, credentials_expired]

  - name: select_overdue_invoices
    description: Selects the unpaid invoices that are past their due date.
    operation: filter
    capability: overdue_invoice_selection
    needs: [supplier_invoices, ledger_entries]
    gives: payable_invoices
    parameters: []
    reliability: 0.87
    error_codes: [timeout, unavailable]
    requests:
      - take the overdue invoices
      - deal with the bills we are late on
  - name: run_payables_ageing
    alternative_to: select_overdue_invoices
    description: Runs an ageing analysis to select the invoices that are past due.
    reliability: 0.87
    error_codes: [timeout, unavailable, crashed]

  - name: select_early_discount_invoices
    description: Selects the unpaid invoices that offer a discount for paying early.
    operation: filter
    capability: early_discount_selection
    needs: [supplier_invoices, ledger_entries]
    gives: payable_invoices
    parameters: []
    reliability: 0.99
    error_codes: [timeout, unavailable]
    requests:
      - take the invoices with an early payment discount
      - deal with the bills that are cheaper if paid early

  - name: forecast_base_case_cash
    description: Projects the cash balance under expected conditions.
    operation: compute
    capability: base_case_forecasting
    needs: [converted_transactions, payable_invoices]
    gives: cash_forecast
    parameters:
      - name: forecast_weeks
        type: integer
        description: Number of weeks to look ahead.
        examples: [4, 13, 26]
    reliability: 0.82
    error_codes: [timeout, crashed]
    requests:
      - forecast cash in the base case
      - project the most likely cash position

  - name: forecast_stressed_cash
    description: Projects the cash balance if customers pay late and sales fall.
    operation: compute
    capability: stress_case_forecasting
    needs: [converted_transactions, payable_invoices]
    gives: cash_forecast
    parameters:
      - name: forecast_weeks
        type: integer
        description: Number of weeks to look ahead.
        examples: [4, 13, 26]
    reliability: 0.97
    error_codes: [timeout, unavailable, crashed]
    requests:
      - forecast cash under stress
      - project the worst-case cash position
  - name: run_treasury_stress_scenario
    alternative_to: forecast_stressed_cash
    description: Projects the worst-case cash balance in the treasury management system.
    reliability: 0.85
    error_codes: [timeout, rate_limited, unavailable]

  - name: pay_invoices_by_ach
    description: Pays invoices in a low-cost ACH batch.
    operation: send
    capability: ach_payment
    needs: [payable_invoices, bank_connection]
    gives: supplier_payment_receipt
    parameters:
      - name: payment_date
        type: string
        description: Date on which payments are made.
        examples: ["2025-07-01", "2025-10-15"]
    side_effect: true
    reliability: 0.95
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - pay them by ach
      - settle the bills in a standard bank batch
  - name: upload_nacha_file
    alternative_to: pay_invoices_by_ach
    description: Pays invoices by uploading an ACH batch file to the bank.
    reliability: 0.91
    error_codes: [timeout, unavailable, credentials_expired]

  - name: pay_invoices_by_wire
    description: Pays each invoice by wire transfer.
    operation: send
    capability: wire_payment
    needs: [payable_invoices, bank_connection]
    gives: supplier_payment_receipt
    parameters:
      - name: payment_date
        type: string
        description: Date on which payments are made.
        examples: ["2025-07-01", "2025-10-15"]
    side_effect: true
    reliability: 0.94
    error_codes: [timeout, credentials_expired]
    requests:
      - pay them by wire
      - settle the bills with individual wire transfers

  - name: submit_forecast_for_approval
    description: Sends a cash forecast to an approver for sign-off.
    operation: send
    capability: forecast_submission
    needs: [cash_forecast]
    gives: forecast_approval_receipt
    parameters:
      - name: approver_address
        type: string
        description: Address of the approver.
        examples: ["controller@example.com", "treasury@example.com"]
    side_effect: true
    reliability: 0.86
    error_codes: [timeout, rate_limited]
    requests:
      - send the forecast for sign-off
      - ask for approval of the cash forecast

  - name: render_treasury_pack
    description: Lays out a cash forecast and a bank reconciliation as a month-end report.
    operation: render
    capability: treasury_pack_rendering
    needs: [cash_forecast, bank_reconciliation]
    gives: treasury_document
    parameters: []
    reliability: 0.97
    error_codes: [timeout, crashed]
    requests:
      - put together the month-end treasury report
      - prepare the treasury pack

  - name: render_liquidity_certificate
    description: Lays out a cash forecast and a bank reconciliation as a liquidity statement for lenders.
    operation: render
    capability: liquidity_certificate_rendering
    needs: [cash_forecast, bank_reconciliation]
    gives: treasury_document
    parameters: []
    reliability: 0.99
    error_codes: [timeout, crashed]
    requests:
      - put together the liquidity statement for our lenders
      - prepare the covenant report for the bank
