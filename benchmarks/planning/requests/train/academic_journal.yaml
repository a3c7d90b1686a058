format_version: 1
domain: academic_journal
tools:
  - {name: getSubmissionById, description: "Get a manuscript by ID.", gives: manuscript, parameters: [{name: submissionId, type: string, description: "Manuscript ID."}]}
  - {name: searchSubmissions, description: "Search manuscripts by title.", gives: manuscript, parameters: [{name: title, type: string, description: "Title words."}]}
  - {name: listNewSubmissions, description: "List manuscripts awaiting triage.", gives: manuscript}
  - {name: listResubmissions, description: "List manuscripts returned after revision.", gives: manuscript}
  - {name: getAuthors, description: "Authors and affiliations of a manuscript.", needs: [manuscript], gives: authors}
  - {name: checkSimilarity, description: "Run a plagiarism scan.", needs: [manuscript], gives: similarityReport, parameters: [{name: excludeReferences, type: boolean, description: "Skip the bibliography."}]}
  - {name: findReviewersByKeyword, description: "Find reviewers by expertise.", gives: reviewers, parameters: [{name: keywords, type: array, description: "Subject areas."}]}
  - {name: getReviewerByName, description: "Look up one reviewer.", gives: reviewers, parameters: [{name: reviewerName, type: string, description: "Reviewer's name."}]}
  - {name: listSuggestedReviewers, description: "Reviewers nominated by the authors.", needs: [manuscript], gives: reviewers}
  - {name: checkConflicts, description: "Detect conflicts of interest between authors and reviewers.", needs: [authors, reviewers], gives: conflicts}
  - {name: inviteReviewers, description: "Send review invitations.", needs: [manuscript, reviewers], gives: invitation, side_effect: true, parameters: [{name: dueDays, type: integer, description: "Days allowed."}]}
  - {name: remindReviewers, description: "Chase outstanding reviews.", needs: [manuscript], gives: reminder, side_effect: true}
  - {name: getReviews, description: "Get submitted referee reports.", needs: [manuscript], gives: reviews}
  - {name: acceptSubmission, description: "Record an accept decision.", needs: [manuscript], gives: decision, side_effect: true}
  - {name: rejectSubmission, description: "Record a reject decision.", needs: [manuscript], gives: decision, side_effect: true, parameters: [{name: reason, type: string, description: "Grounds for rejection."}]}
  - {name: requestRevision, description: "Record a revise decision.", needs: [manuscript, reviews], gives: decision, side_effect: true, parameters: [{name: level, type: string, description: "minor or major."}]}
  - {name: sendDecisionLetter, description: "Email the decision to the authors.", needs: [decision, authors], gives: letter, side_effect: true}
  - {name: generateProofs, description: "Typeset a manuscript.", needs: [manuscript], gives: proofs}
  - {name: registerDoi, description: "Mint a DOI.", needs: [proofs], gives: doi, side_effect: true}
  - {name: assignToIssue, description: "Schedule proofs in an issue.", needs: [proofs], gives: placement, side_effect: true, parameters: [{name: volume, type: integer, description: "Volume number."}, {name: issue, type: integer, description: "Issue number."}]}
  - {name: invoiceApc, description: "Bill the article processing charge.", needs: [authors], gives: invoice, side_effect: true, parameters: [{name: amount, type: number, description: "Amount to bill."}]}
