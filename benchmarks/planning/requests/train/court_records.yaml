format_version: 1
domain: court_records
tools:
  - {name: getCaseByNumber, description: "Get a case by its number.", gives: case, parameters: [{name: case_no, type: string, description: "Case number."}]}
  - {name: searchCasesByParty, description: "Find cases by litigant name.", gives: case, parameters: [{name: party, type: string, description: "Person or company."}]}
  - {name: listCasesByJudge, description: "List a judge's open cases.", gives: case, parameters: [{name: judge, type: string, description: "Judge's name."}]}
  - {name: listNewCases, description: "List recently opened cases.", gives: case, parameters: [{name: days, type: integer, description: "Days to look back."}]}
  - {name: getDocket, description: "Get a case's chronological list of entries.", needs: [case], gives: docket}
  - {name: findFiling, description: "Find a filed document on a docket by title.", needs: [docket], gives: document, parameters: [{name: doc_title, type: string, description: "Document title."}]}
  - {name: getJudgment, description: "Get a case's final judgment.", needs: [case], gives: document}
  - {name: uploadFiling, description: "File a new PDF in a case.", needs: [case], gives: document, side_effect: true, parameters: [{name: path, type: string, description: "Path of the PDF."}]}
  - {name: listCounsel, description: "List attorneys of record.", needs: [case], gives: counsel}
  - {name: listHearings, description: "List a case's past and future hearings.", needs: [case], gives: hearing}
  - {name: orderTranscript, description: "Order the written record of a hearing.", needs: [hearing], gives: hearing_record, side_effect: true, parameters: [{name: expedited, type: boolean, description: "Rush the order."}]}
  - {name: getHearingAudio, description: "Get the sound recording of a hearing.", needs: [hearing], gives: hearing_record}
  - {name: listExhibits, description: "List evidence admitted in a case.", needs: [case], gives: exhibit}
  - {name: makeCertifiedCopy, description: "Issue a copy bearing the clerk's stamp.", needs: [document], gives: copy, side_effect: true, parameters: [{name: copies, type: integer, description: "Number of copies."}]}
  - {name: makeRedactedCopy, description: "Make a copy with private details hidden.", needs: [document], gives: copy, parameters: [{name: hide, type: array, description: "Kinds of detail to hide."}]}
  - {name: emailCopy, description: "Email a copy to a requester.", needs: [copy], gives: sent_copy, side_effect: true, parameters: [{name: recipient, type: string, description: "Name or address."}]}
  - {name: serveDocument, description: "Serve a document on counsel.", needs: [document, counsel], gives: service, side_effect: true}
  - {name: getCostsDue, description: "Get unpaid fines and court fees.", needs: [case], gives: costs}
  - {name: recordPayment, description: "Record a payment toward costs.", needs: [costs], gives: receipt, side_effect: true, parameters: [{name: amount, type: number, description: "Amount paid."}]}
  - {name: sealCase, description: "Restrict a case from public view.", needs: [case], gives: access_change, side_effect: true}
  - {name: unsealCase, description: "Restore public access to a case.", needs: [case], gives: access_change, side_effect: true}
