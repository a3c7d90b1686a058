goals:
  operating_statement_download:
    - I need the bank's statement for the account we use day to day, the operating one
  reserve_statement_download:
    - I need the bank's statement for the account where we hold our reserves
  statement_parsing:
    - I'd like the bank statement as individual, dated transactions
    - what went in and out of the account, line by line?
  closing_rate_lookup:
    - what were the FX rates on the last day of the period?
  average_rate_lookup:
    - I need the FX rates averaged across the whole period
  budget_rate_lookup:
    - which FX rates did we lock in when we set this year's budget?
  currency_conversion:
    - I'd like every bank transaction expressed in our reporting currency
    - the movements on the account are in mixed currencies, and I need them all in the same one
  cash_book_lookup:
    - I'd like to see what the ledger has in the cash book for the month
  reference_reconciliation:
    - we need a bank rec in which items are tied together by their payment reference
    - I want to know whether bank and ledger agree, going by reference numbers
  value_date_reconciliation:
    - we need a bank rec in which items are tied together by their value date
    - I want to know whether bank and ledger agree, going by the date the money moved
  unbooked_fee_selection:
    - has the bank charged us anything that isn't in the ledger yet? I need the list
    - I'd like to know which bank fees are still missing from our books
  unbooked_interest_selection:
    - is there any interest that isn't in the ledger yet? I need the list
    - I'd like to know which interest amounts are still missing from our books
  duplicate_posting_selection:
    - did anything go into the ledger more than once? I need the list
    - I'd like to know which postings were double-entered
  itemised_journal_drafting:
    - I need a draft correcting journal in which each discrepancy has its own line
    - the controller wants a fully itemised adjustment to look over
  netted_journal_drafting:
    - I need a draft correcting journal that shows just the net effect on each account
    - the controller wants an adjustment to look over, summed to a single line an account
  journal_posting:
    - the correcting entries should be in the general ledger for good, with no further review
    - we're closing the month, so the adjustment has to be definitively booked
  journal_parking:
    - the correcting entries should be waiting in the ledger, unposted, until someone has checked them
    - I want the adjustment held in the ledger as a parked document
  invoice_extraction:
    - I need the supplier, amount and terms of each invoice we've been sent
  overdue_invoice_selection:
    - which unpaid supplier bills are already past due?
    - I'd like a list of the invoices whose payment deadline we have missed
  early_discount_selection:
    - which unpaid supplier bills would earn us a discount for settling promptly?
    - I'd like a list of the invoices where paying ahead of time saves us money
  base_case_forecasting:
    - I want to know how our cash will develop if things go as expected
    - treasury needs a business-as-usual projection of the cash balance
  stress_case_forecasting:
    - I want to know how our cash holds up if customers pay late and sales drop
    - treasury needs a downside projection of the cash balance
  ach_payment:
    - our suppliers should get their money through the cheap ACH run
    - I want the invoices paid, all together in one low-cost batch
  wire_payment:
    - our suppliers should have their money wired to them
    - I want the invoices paid, each one as a wire of its own
  forecast_submission:
    - the cash projection needs to be with the approver, awaiting their OK
    - we can't act on a cash forecast until it's signed off, so it has to reach whoever approves it
  treasury_pack_rendering:
    - the CFO is expecting the monthly treasury report, with the forecast and the bank rec in it
    - I need our internal month-end pack on cash
  liquidity_certificate_rendering:
    - our lenders are expecting their liquidity certificate, with the forecast and the bank rec in it
    - I need the document that shows the banks who lend to us that we have enough cash
details:
  operating_statement_download:
    - the bank account concerned is the operating one
    - this is for the current account that we use day to day
  reserve_statement_download:
    - the bank account concerned is the reserve one
    - this is for the account where we keep money set aside
  closing_rate_lookup:
    - foreign amounts are valued at the rate on the last day of the period
    - our FX policy here is the rate at the close
  average_rate_lookup:
    - foreign amounts are valued at the rate averaged across the period
    - our FX policy here is the month's average
  budget_rate_lookup:
    - foreign amounts are valued at the rate we locked in for this year's budget
    - our FX policy here is the budgeted rate
  reference_reconciliation:
    - bank and ledger items belong together when their reference numbers agree
    - the payment reference is what ties the bank rec together
  value_date_reconciliation:
    - bank and ledger items belong together when the money moved on the same date
    - the value date is what ties the bank rec together
  unbooked_fee_selection:
    - what needs correcting is charges from the bank that never reached the ledger
    - the discrepancies I mean are missing bank fees
  unbooked_interest_selection:
    - what needs correcting is interest that never reached the ledger
    - the discrepancies I mean are missing interest amounts
  duplicate_posting_selection:
    - what needs correcting is anything that went into the ledger more than once
    - the discrepancies I mean are double-entered postings
  itemised_journal_drafting:
    - each discrepancy should have its own line in the journal
    - the auditors like their journals fully itemised
  netted_journal_drafting:
    - the journal should show just the net effect on each account
    - the auditors like their journals summed to a single line an account
  overdue_invoice_selection:
    - the bills to be paid are those already past due
    - on the payables side, only invoices whose deadline we've missed count
  early_discount_selection:
    - the bills to be paid are those with a discount for settling promptly
    - on the payables side, only invoices where paying ahead of time saves money count
  base_case_forecasting:
    - the forecast should assume that things go as expected
    - the cash scenario is business as usual
  stress_case_forecasting:
    - the forecast should assume that customers pay late and sales drop
    - the cash scenario is the downside one
values:
  accounting_period: ["The month is {}", "We're working on the period {}"]
  reporting_currency: ["We report in {}", "Results should be stated in {}"]
  amount_tolerance: ["Amounts within {} of each other count as equal", "A difference of up to {} is still a match"]
  cost_centre: ["Cost centre {} bears the entries", "It's all charged to {}"]
  forecast_weeks: ["The outlook should cover {} weeks", "We need to see {} weeks ahead"]
  payment_date: ["The money should leave on {}", "Pay day for these is {}"]
  approver_address: ["The approver is {}", "Sign-off is up to {}"]
