format_version: 1
domain: insurance_claims
tools:
  - {name: motor_claim_intake, description: "Lists newly notified vehicle claims.", needs: [claims_system], gives: claims, parameters: [{name: since, type: string, description: "Earliest notification date."}]}
  - {name: home_claim_intake, description: "Lists newly notified household claims.", needs: [claims_system], gives: claims, parameters: [{name: since, type: string, description: "Earliest notification date."}]}
  - {name: travel_claim_intake, description: "Lists newly notified travel claims.", needs: [claims_system], gives: claims}
  - {name: policy_retrieval, description: "Retrieves the policy wording behind each claim.", needs: [claims], gives: policies, parameters: [{name: with_endorsements, type: boolean, description: "Whether later amendments are included."}]}
  - {name: cover_verification, description: "Keeps the claims that the policy covers on the date of loss.", needs: [claims, policies], gives: covered_claims}
  - {name: photo_assessment, description: "Estimates damage from the claimant's photographs.", needs: [covered_claims], gives: damage_estimates}
  - {name: quote_assessment, description: "Estimates damage from repairers' quotes.", needs: [covered_claims], gives: damage_estimates, parameters: [{name: quote_count, type: integer, description: "Quotes compared for each claim."}]}
  - {name: replacement_valuation, description: "Values losses at the price of new items.", needs: [damage_estimates], gives: settlements, parameters: [{name: excess, type: number, description: "Amount that the customer bears."}]}
  - {name: depreciated_valuation, description: "Values losses after deducting for age and wear.", needs: [damage_estimates], gives: settlements, parameters: [{name: excess, type: number, description: "Amount that the customer bears."}]}
  - {name: transfer_payout, description: "Pays settlements by bank transfer.", needs: [settlements], gives: payout_receipt, side_effect: true}
  - {name: cheque_payout, description: "Pays settlements by cheque.", needs: [settlements], gives: payout_receipt, side_effect: true}
  - {name: voucher_payout, description: "Pays settlements as retailer vouchers.", needs: [settlements], gives: payout_receipt, side_effect: true, parameters: [{name: retailer, type: string, description: "Shop that honours the voucher."}]}
  - {name: offer_letter_drafting, description: "Drafts a letter that sets out each settlement offer.", needs: [settlements], gives: offer_letters, parameters: [{name: reply_days, type: integer, description: "Days allowed for accepting."}]}
  - {name: letter_emailing, description: "Emails offer letters to claimants.", needs: [offer_letters], gives: letter_receipt, side_effect: true, parameters: [{name: copy_to, type: array, description: "Addresses to copy."}]}
  - {name: letter_posting, description: "Prints offer letters and mails them.", needs: [offer_letters], gives: letter_receipt, side_effect: true}
  - {name: history_fraud_scoring, description: "Scores fraud risk from each claimant's past claims.", needs: [claims], gives: fraud_scores, parameters: [{name: lookback_years, type: integer, description: "Years of history."}]}
  - {name: network_fraud_scoring, description: "Scores fraud risk from addresses, phones and witnesses shared between claims.", needs: [claims], gives: fraud_scores}
  - {name: investigator_referral, description: "Refers high-scoring claims to the special investigations unit.", needs: [fraud_scores], gives: referral_receipt, side_effect: true, parameters: [{name: min_score, type: number, description: "Lowest score referred."}]}
  - {name: likely_reserving, description: "Computes the money to set aside for the most likely outcome.", needs: [damage_estimates], gives: reserves}
  - {name: worst_case_reserving, description: "Computes the money to set aside for the worst outcome.", needs: [damage_estimates], gives: reserves}
  - {name: reinsurer_reporting, description: "Sends a statement of reserves to the reinsurer.", needs: [reserves], gives: reinsurer_receipt, side_effect: true}
