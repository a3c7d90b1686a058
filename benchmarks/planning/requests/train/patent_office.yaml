format_version: 1
domain: patent_office
tools:
  - {name: get_application_by_number, description: "Fetch one patent application.", gives: application, parameters: [{name: app_no, type: string, description: "Application number."}]}
  - {name: list_applications_by_applicant, description: "List filings by a company or person.", gives: application, parameters: [{name: applicant, type: string, description: "Applicant name."}]}
  - {name: search_applications_by_title, description: "Search invention titles.", gives: application, parameters: [{name: title, type: string, description: "Words of the title."}]}
  - {name: list_unexamined, description: "List applications awaiting first examination.", gives: application, parameters: [{name: min_months, type: integer, description: "Minimum months waiting."}]}
  - {name: get_claims, description: "Get an application's claims.", needs: [application], gives: claims, parameters: [{name: independent_only, type: boolean, description: "Skip dependent claims."}]}
  - {name: get_drawings, description: "Get an application's figures.", needs: [application], gives: drawings}
  - {name: get_family, description: "List related filings in other countries.", needs: [application], gives: family}
  - {name: get_fee_status, description: "Get paid and unpaid fees.", needs: [application], gives: fee_status}
  - {name: send_fee_notice, description: "Notify the applicant of unpaid fees.", needs: [fee_status], gives: fee_notice, side_effect: true}
  - {name: search_patent_art, description: "Find prior art in earlier patents.", needs: [claims], gives: prior_art, parameters: [{name: countries, type: array, description: "Patent offices to search."}]}
  - {name: search_literature_art, description: "Find prior art in journals and other non-patent literature.", needs: [claims], gives: prior_art, parameters: [{name: before_year, type: integer, description: "Published before this year."}]}
  - {name: build_claim_chart, description: "Map claim elements to prior art.", needs: [claims, prior_art], gives: claim_chart}
  - {name: draft_office_action, description: "Draft a rejection from a claim chart.", needs: [claim_chart], gives: office_action}
  - {name: draft_allowance, description: "Draft a notice of allowance.", needs: [claims], gives: office_action}
  - {name: issue_action, description: "Send a drafted action to the applicant.", needs: [office_action], gives: issuance, side_effect: true, parameters: [{name: reply_days, type: integer, description: "Days allowed for a reply."}]}
  - {name: get_examiner_by_name, description: "Look up an examiner.", gives: examiner, parameters: [{name: examiner_name, type: string, description: "Examiner's name."}]}
  - {name: get_least_loaded_examiner, description: "Get the examiner with the smallest docket.", gives: examiner}
  - {name: assign_examiner, description: "Docket an application to an examiner.", needs: [application, examiner], gives: assignment, side_effect: true}
  - {name: set_cpc_class, description: "Set the classification code.", needs: [application], gives: classification, side_effect: true, parameters: [{name: cpc, type: string, description: "CPC symbol."}]}
  - {name: publish_in_gazette, description: "Publish an application in the official gazette.", needs: [application], gives: gazette_entry, side_effect: true}
