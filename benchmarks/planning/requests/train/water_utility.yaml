format_version: 1
domain: water_utility
tools:
  - {name: getAccountByNumber, description: "Get a customer account by number.", gives: account, parameters: [{name: accountNumber, type: string, description: "Account number."}]}
  - {name: findAccountByAddress, description: "Find the account at a service address.", gives: account, parameters: [{name: address, type: string, description: "Street address."}]}
  - {name: listDelinquentAccounts, description: "List accounts with overdue balances.", gives: account, parameters: [{name: daysOverdue, type: integer, description: "Minimum days late."}]}
  - {name: pollSmartMeter, description: "Read an account's meter remotely.", needs: [account], gives: reading}
  - {name: submitManualReading, description: "Record a reading taken by hand.", needs: [account], gives: reading, side_effect: true, parameters: [{name: value, type: number, description: "Figure on the dial."}]}
  - {name: estimateReading, description: "Estimate a reading from past use.", needs: [account], gives: reading}
  - {name: getUsageHistory, description: "Monthly consumption of an account.", needs: [account], gives: usage, parameters: [{name: months, type: integer, description: "Months to return."}]}
  - {name: detectLeak, description: "Check consumption for signs of a leak.", needs: [usage], gives: leak_finding}
  - {name: applyLeakAllowance, description: "Credit an account for water lost to a leak.", needs: [account, leak_finding], gives: credit, side_effect: true, parameters: [{name: amount, type: number, description: "Credit amount."}]}
  - {name: calculateBill, description: "Work out charges from a reading.", needs: [reading], gives: bill}
  - {name: emailBill, description: "Send a bill electronically.", needs: [bill], gives: sent_bill, side_effect: true}
  - {name: mailPaperBill, description: "Print and post a bill.", needs: [bill], gives: sent_bill, side_effect: true, parameters: [{name: largePrint, type: boolean, description: "Use large type."}]}
  - {name: createPaymentPlan, description: "Split an account's debt into instalments.", needs: [account], gives: payment_plan, side_effect: true, parameters: [{name: instalments, type: integer, description: "Number of payments."}]}
  - {name: getZone, description: "Get a supply zone by name.", gives: zone, parameters: [{name: zoneName, type: string, description: "Zone name."}]}
  - {name: listLowPressureZones, description: "List supply zones below minimum pressure.", gives: zone}
  - {name: getLabResults, description: "Latest water quality results for a zone.", needs: [zone], gives: lab_results, parameters: [{name: analytes, type: array, description: "Substances to report."}]}
  - {name: issueBoilNotice, description: "Tell a zone's residents to boil their water.", needs: [zone, lab_results], gives: public_notice, side_effect: true}
  - {name: announceOutage, description: "Warn a zone's residents of a supply interruption.", needs: [zone], gives: public_notice, side_effect: true, parameters: [{name: hours, type: integer, description: "Expected length."}]}
  - {name: createRepairOrder, description: "Raise a mains repair job in a zone.", needs: [zone], gives: work_order, side_effect: true, parameters: [{name: fault, type: string, description: "What is wrong."}]}
  - {name: createFlushingOrder, description: "Raise a job to flush a zone's mains.", needs: [zone], gives: work_order, side_effect: true}
  - {name: assignCrew, description: "Give a work order to a field crew.", needs: [work_order], gives: crew_assignment, side_effect: true, parameters: [{name: crew, type: string, description: "Crew name."}]}
