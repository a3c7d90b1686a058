format_version: 1
domain: charity_fundraising
tools:
  - {name: lapsed_donor_search, description: "Finds supporters who have stopped giving.", needs: [donor_database], gives: donors, parameters: [{name: silent_months, type: integer, description: "Months since the last gift."}]}
  - {name: regular_donor_search, description: "Finds supporters who give every month.", needs: [donor_database], gives: donors}
  - {name: major_donor_search, description: "Finds supporters who have made large gifts.", needs: [donor_database], gives: donors, parameters: [{name: min_gift, type: number, description: "Smallest gift that counts."}]}
  - {name: consent_filter, description: "Removes supporters who have opted out of contact.", needs: [donors], gives: contactable_donors}
  - {name: fatigue_filter, description: "Removes supporters who were asked recently.", needs: [donors], gives: contactable_donors, parameters: [{name: rest_days, type: integer, description: "Days since the last appeal."}]}
  - {name: ask_from_history, description: "Suggests an amount from each supporter's earlier gifts.", needs: [contactable_donors], gives: ask_amounts, parameters: [{name: uplift_percent, type: number, description: "Rise on the last gift."}]}
  - {name: ask_from_wealth, description: "Suggests an amount from each supporter's estimated means.", needs: [contactable_donors], gives: ask_amounts}
  - {name: story_appeal, description: "Writes an appeal around one beneficiary's story.", needs: [ask_amounts], gives: appeal, parameters: [{name: cause, type: string, description: "What the money is for."}]}
  - {name: evidence_appeal, description: "Writes an appeal around figures of impact.", needs: [ask_amounts], gives: appeal, parameters: [{name: cause, type: string, description: "What the money is for."}]}
  - {name: appeal_by_email, description: "Sends an appeal by email.", needs: [appeal], gives: appeal_receipt, side_effect: true, parameters: [{name: subject, type: string, description: "Subject line."}]}
  - {name: appeal_by_post, description: "Sends an appeal as a letter.", needs: [appeal], gives: appeal_receipt, side_effect: true, parameters: [{name: reply_envelope, type: boolean, description: "Whether a prepaid envelope is enclosed."}]}
  - {name: appeal_by_text, description: "Sends an appeal as a text message.", needs: [appeal], gives: appeal_receipt, side_effect: true}
  - {name: online_gift_import, description: "Imports gifts made through the website.", needs: [payment_records], gives: gifts, parameters: [{name: since, type: string, description: "Earliest date."}]}
  - {name: cash_gift_import, description: "Imports gifts made in cash or by cheque.", needs: [payment_records], gives: gifts, parameters: [{name: since, type: string, description: "Earliest date."}]}
  - {name: gift_matching, description: "Links each gift to a supporter's record.", needs: [gifts, donor_database], gives: credited_gifts}
  - {name: thank_you_notes, description: "Sends each giver a written thank-you.", needs: [credited_gifts], gives: thanks_receipt, side_effect: true}
  - {name: thank_you_calls, description: "Queues volunteers' phone calls to thank givers.", needs: [credited_gifts], gives: thanks_receipt, side_effect: true}
  - {name: tax_relief_check, description: "Finds the gifts that qualify for Gift Aid tax relief.", needs: [credited_gifts], gives: eligible_gifts}
  - {name: tax_relief_claim, description: "Claims Gift Aid from the tax office.", needs: [eligible_gifts], gives: claim_receipt, side_effect: true}
  - {name: totals_by_fund, description: "Adds up income for each fund or project.", needs: [credited_gifts], gives: income_totals, parameters: [{name: funds, type: array, description: "Funds included."}]}
  - {name: totals_by_month, description: "Adds up income for each month.", needs: [credited_gifts], gives: income_totals}
  - {name: trustee_report, description: "Writes a report on income against target for the trustees.", needs: [income_totals], gives: report, parameters: [{name: target, type: number, description: "Income target."}, {name: name_donors, type: boolean, description: "Whether donors are named."}]}
