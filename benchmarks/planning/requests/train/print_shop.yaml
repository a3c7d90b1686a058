format_version: 1
domain: print_shop
tools:
  - {name: uploadArtwork, description: "Upload a print file.", gives: artwork, side_effect: true, parameters: [{name: path, type: string, description: "File path."}]}
  - {name: getTemplate, description: "Artwork from a house template.", gives: artwork, parameters: [{name: template_name, type: string, description: "Template name."}]}
  - {name: getArchivedArtwork, description: "Artwork from a customer's last order.", needs: [customer], gives: artwork}
  - {name: findCustomer, description: "Find a customer account.", gives: customer, parameters: [{name: customer_name, type: string, description: "Person or business."}]}
  - {name: preflight, description: "Check bleed, resolution and fonts.", needs: [artwork], gives: preflight_report}
  - {name: renderPdfProof, description: "On-screen proof.", needs: [artwork], gives: proof}
  - {name: printHardProof, description: "One physical sample.", needs: [artwork], gives: proof, side_effect: true}
  - {name: requestApproval, description: "Send a proof to a customer for sign-off.", needs: [proof, customer], gives: approval_request, side_effect: true}
  - {name: findPaper, description: "Paper stock by finish and weight.", gives: paper, parameters: [{name: finish, type: string, description: "Paper finish."}, {name: gsm, type: integer, description: "Weight in gsm."}]}
  - {name: listLowPaper, description: "Paper stocks that are running out.", gives: paper}
  - {name: reorderPaper, description: "Buy more of a paper stock.", needs: [paper], gives: purchase_order, side_effect: true, parameters: [{name: reams, type: integer, description: "Number of reams."}]}
  - {name: createQuote, description: "Price a print run.", needs: [artwork, paper], gives: quote, parameters: [{name: copies, type: integer, description: "Number of copies."}, {name: duplex, type: boolean, description: "Print both sides."}]}
  - {name: createJob, description: "Turn a quote into a job.", needs: [quote], gives: job, side_effect: true}
  - {name: getJob, description: "Get a job by ticket number.", gives: job, parameters: [{name: ticket, type: string, description: "Job ticket number."}]}
  - {name: listLateJobs, description: "Jobs past their due date.", gives: job}
  - {name: queueDigital, description: "Run a job on the digital press.", needs: [job], gives: press_run, side_effect: true}
  - {name: queueOffset, description: "Run a job on the offset litho press.", needs: [job], gives: press_run, side_effect: true}
  - {name: queueWideFormat, description: "Run a job on the banner and poster printer.", needs: [job], gives: press_run, side_effect: true}
  - {name: addFinishing, description: "Add finishing steps to a job.", needs: [job], gives: finishing_order, side_effect: true, parameters: [{name: steps, type: array, description: "Such as fold, trim or laminate."}]}
  - {name: createInvoice, description: "Invoice a job.", needs: [job], gives: invoice, side_effect: true, parameters: [{name: deposit, type: number, description: "Amount already paid."}]}
  - {name: notifyPickup, description: "Tell the customer a job is ready to collect.", needs: [job], gives: pickup_notice, side_effect: true}
