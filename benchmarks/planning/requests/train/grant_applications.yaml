format_version: 1
domain: grant_applications
tools:
  - {name: funding_call_search, description: "Searches open funding calls by subject.", gives: call, parameters: [{name: topic, type: string, description: "The subject to be funded."}]}
  - {name: call_reference_lookup, description: "Retrieves one funding call from its reference code.", gives: call, parameters: [{name: reference, type: string, description: "The call's reference code."}]}
  - {name: closing_call_selection, description: "Selects the funding calls whose deadline is near.", gives: call, parameters: [{name: days, type: integer, description: "Days until the deadline."}]}
  - {name: eligibility_check, description: "Checks whether our organisation meets the conditions of a call.", needs: [call], gives: eligibility}
  - {name: past_award_listing, description: "Lists the projects that a call has funded in earlier rounds.", needs: [call], gives: past_awards}
  - {name: new_proposal_draft, description: "Starts a blank proposal for a funding call.", needs: [call], gives: proposal, side_effect: true, parameters: [{name: title, type: string, description: "Title of the proposal."}]}
  - {name: proposal_lookup, description: "Finds one of our existing proposals by its title.", gives: proposal, parameters: [{name: title, type: string, description: "Title of the proposal."}]}
  - {name: rejected_proposal_selection, description: "Selects our proposals that funders have declined.", gives: proposal}
  - {name: reviewer_feedback_retrieval, description: "Retrieves the scores and comments that the funder's panel gave a proposal.", needs: [proposal], gives: feedback}
  - {name: rebuttal_draft, description: "Drafts a point-by-point response to panel feedback.", needs: [feedback], gives: rebuttal}
  - {name: lay_summary, description: "Summarises a proposal in plain language for the public.", needs: [proposal], gives: summary, parameters: [{name: word_limit, type: integer, description: "Maximum number of words."}]}
  - {name: technical_abstract, description: "Summarises a proposal for specialist readers.", needs: [proposal], gives: summary, parameters: [{name: word_limit, type: integer, description: "Maximum number of words."}]}
  - {name: itemised_budget, description: "Costs a proposal line by line from its staff, equipment and travel.", needs: [proposal], gives: budget, parameters: [{name: include_overheads, type: boolean, description: "Whether indirect costs are added."}]}
  - {name: lump_sum_budget, description: "Spreads a fixed total over the duration of a proposal.", needs: [proposal], gives: budget, parameters: [{name: amount, type: number, description: "Total requested."}, {name: months, type: integer, description: "Duration in months."}]}
  - {name: budget_justification, description: "Writes the narrative that explains why each cost is needed.", needs: [budget], gives: justification}
  - {name: finance_approval_request, description: "Sends a budget to the finance office for sign-off.", needs: [budget], gives: approval_request, side_effect: true}
  - {name: support_letter_request, description: "Asks partners for letters in support of a proposal.", needs: [proposal], gives: letter_request, side_effect: true, parameters: [{name: partners, type: array, description: "The partners to ask."}]}
  - {name: format_compliance_check, description: "Checks a proposal's page limits, fonts and required sections.", needs: [proposal], gives: compliance_report}
  - {name: portal_submission, description: "Submits a proposal and its budget through the funder's online portal.", needs: [proposal, budget], gives: submission, side_effect: true}
  - {name: email_submission, description: "Submits a proposal and its budget by email to the programme officer.", needs: [proposal, budget], gives: submission, side_effect: true}
