format_version: 1
domain: expense_claims
tools:
  - {name: scanReceipt, description: "Read an expense from a receipt image.", gives: expense, parameters: [{name: file, type: string, description: "Image or PDF path."}]}
  - {name: listCardCharges, description: "Unclaimed corporate card charges.", gives: expense, parameters: [{name: merchant, type: string, description: "Merchant filter."}]}
  - {name: addMileage, description: "Expense for driving a private car.", gives: expense, side_effect: true, parameters: [{name: miles, type: number, description: "Miles driven."}]}
  - {name: addPerDiem, description: "Flat daily allowance for a trip.", gives: expense, side_effect: true, parameters: [{name: city, type: string, description: "City visited."}, {name: days, type: integer, description: "Days away."}]}
  - {name: convertCurrency, description: "Convert an expense at its day's rate.", needs: [expense], gives: converted_amount, parameters: [{name: currency, type: string, description: "Target currency."}]}
  - {name: setCostCenter, description: "Code an expense to a cost center.", needs: [expense], gives: coding, side_effect: true, parameters: [{name: cost_center, type: string, description: "Code or name."}, {name: billable, type: boolean, description: "Rebill to the client."}]}
  - {name: addAttendees, description: "Record who attended a meal or event.", needs: [expense], gives: attendee_list, side_effect: true, parameters: [{name: attendees, type: array, description: "Names."}]}
  - {name: createClaim, description: "Start a claim from expenses.", needs: [expense], gives: claim, side_effect: true, parameters: [{name: title, type: string, description: "Claim title."}]}
  - {name: getClaimById, description: "Fetch one claim.", gives: claim, parameters: [{name: claim_id, type: string, description: "Claim ID."}]}
  - {name: listPendingApprovals, description: "Claims awaiting my decision.", gives: claim}
  - {name: listClaimsByEmployee, description: "Claims filed by one person.", gives: claim, parameters: [{name: employee, type: string, description: "Employee name."}]}
  - {name: checkPolicy, description: "Flag breaches of spending limits.", needs: [claim], gives: policy_findings}
  - {name: findDuplicates, description: "Find items claimed more than once.", needs: [claim], gives: duplicates}
  - {name: getVatBreakdown, description: "Reclaimable VAT on a claim.", needs: [claim], gives: vat}
  - {name: submitClaim, description: "Send a claim for approval.", needs: [claim], gives: submission, side_effect: true}
  - {name: approveClaim, description: "Approve a claim.", needs: [claim], gives: approval, side_effect: true}
  - {name: rejectClaim, description: "Reject a claim.", needs: [claim], gives: rejection, side_effect: true, parameters: [{name: reason, type: string, description: "Reason shown to the claimant."}]}
  - {name: payByTransfer, description: "Reimburse by immediate bank transfer.", needs: [approval], gives: payment, side_effect: true}
  - {name: payViaPayroll, description: "Reimburse with the next salary.", needs: [approval], gives: payment, side_effect: true}
  - {name: postToLedger, description: "Book a reimbursement in the general ledger.", needs: [payment], gives: journal_entry, side_effect: true}
