format_version: 1
domain: survey_research
tools:
  - {name: get_survey_by_id, description: "Fetch a survey by ID.", gives: survey, parameters: [{name: survey_id, type: string, description: "Survey ID."}]}
  - {name: search_surveys, description: "Find a survey by title.", gives: survey, parameters: [{name: title, type: string, description: "Title to match."}]}
  - {name: create_survey, description: "Create a blank survey.", gives: survey, side_effect: true, parameters: [{name: title, type: string, description: "Title of the survey."}]}
  - {name: add_question, description: "Append a question to a survey.", needs: [survey], gives: question, side_effect: true, parameters: [{name: wording, type: string, description: "Question text."}, {name: required, type: boolean, description: "Must be answered."}]}
  - {name: draw_random_sample, description: "Draw a simple random sample from the panel.", gives: sample, parameters: [{name: size, type: integer, description: "Number of people."}]}
  - {name: draw_stratified_sample, description: "Draw a panel sample balanced across strata.", gives: sample, parameters: [{name: size, type: integer, description: "Number of people."}, {name: strata, type: array, description: "Variables to balance."}]}
  - {name: import_contacts, description: "Load a sample from a contact file.", gives: sample, parameters: [{name: path, type: string, description: "File path."}]}
  - {name: send_email_invites, description: "Invite a sample by email.", needs: [survey, sample], gives: invitations, side_effect: true}
  - {name: send_sms_invites, description: "Invite a sample by text message.", needs: [survey, sample], gives: invitations, side_effect: true}
  - {name: remind_nonresponders, description: "Remind invitees who have not answered.", needs: [survey], gives: reminder, side_effect: true}
  - {name: get_response_rate, description: "Share of invitees who answered.", needs: [survey], gives: response_rate}
  - {name: list_complete_responses, description: "List finished responses.", needs: [survey], gives: responses}
  - {name: list_partial_responses, description: "List responses abandoned midway.", needs: [survey], gives: responses}
  - {name: flag_speeders, description: "Flag responses submitted implausibly fast.", needs: [responses], gives: quality_flags, parameters: [{name: min_seconds, type: integer, description: "Shortest credible time."}]}
  - {name: flag_straightliners, description: "Flag responses with identical answers throughout.", needs: [responses], gives: quality_flags}
  - {name: compute_weights, description: "Weight responses to census targets.", needs: [responses], gives: weights}
  - {name: run_crosstab, description: "Weighted table of answers by a variable.", needs: [responses, weights], gives: crosstab, parameters: [{name: by, type: string, description: "Banner variable."}]}
  - {name: test_significance, description: "Test the differences in a crosstab.", needs: [crosstab], gives: test_result, parameters: [{name: alpha, type: number, description: "Significance level."}]}
  - {name: code_open_ends, description: "Group free-text answers into themes.", needs: [responses], gives: themes}
  - {name: pay_incentives, description: "Send respondents a gift card.", needs: [responses], gives: payout, side_effect: true, parameters: [{name: amount, type: number, description: "Value per person."}]}
  - {name: close_survey, description: "Stop accepting responses.", needs: [survey], gives: closure, side_effect: true}
