format_version: 1
domain: sales_crm
tools:
  - {name: accounts.search, description: "Find companies by name.", gives: account, parameters: [{name: company, type: string, description: "Company name."}]}
  - {name: accounts.listDormant, description: "List accounts with no recent activity.", gives: account, parameters: [{name: idle_days, type: integer, description: "Days without activity."}]}
  - {name: accounts.listRenewing, description: "List accounts whose contract ends soon.", gives: account}
  - {name: contacts.search, description: "Find a contact by name.", gives: contact, parameters: [{name: person, type: string, description: "Contact's name."}]}
  - {name: contacts.getPrimary, description: "Get an account's main contact.", needs: [account], gives: contact}
  - {name: deals.getById, description: "Get a deal by ID.", gives: deal, parameters: [{name: deal_id, type: string, description: "Deal ID."}]}
  - {name: deals.listByOwner, description: "List a rep's open deals.", gives: deal, parameters: [{name: rep, type: string, description: "Sales rep."}]}
  - {name: deals.listOverdue, description: "List open deals past their expected close date.", gives: deal}
  - {name: deals.create, description: "Open a deal on an account.", needs: [account], gives: deal, side_effect: true, parameters: [{name: deal_name, type: string, description: "Deal title."}, {name: amount, type: number, description: "Deal value."}]}
  - {name: deals.markWon, description: "Close a deal as won.", needs: [deal], gives: outcome, side_effect: true}
  - {name: deals.markLost, description: "Close a deal as lost.", needs: [deal], gives: outcome, side_effect: true, parameters: [{name: reason, type: string, description: "Loss reason."}]}
  - {name: forecast.compute, description: "Weighted revenue forecast for deals.", needs: [deal], gives: forecast}
  - {name: quotes.generate, description: "Build a price quote for a deal.", needs: [deal], gives: quote, parameters: [{name: products, type: array, description: "Products to include."}, {name: discount_percent, type: number, description: "Discount in percent."}]}
  - {name: quotes.requestApproval, description: "Submit a quote for manager approval.", needs: [quote], gives: approval, side_effect: true}
  - {name: quotes.email, description: "Email a quote to a contact as a PDF.", needs: [quote, contact], gives: sent_quote, side_effect: true}
  - {name: quotes.sendForSignature, description: "Send a quote to a contact for e-signature.", needs: [quote, contact], gives: sent_quote, side_effect: true}
  - {name: activities.list, description: "List past calls, emails and meetings with a contact.", needs: [contact], gives: activity}
  - {name: calls.log, description: "Record a phone call that took place.", needs: [contact], gives: call_record, side_effect: true, parameters: [{name: notes, type: string, description: "What was said."}]}
  - {name: meetings.book, description: "Book a meeting with a contact.", needs: [contact], gives: meeting, side_effect: true, parameters: [{name: when, type: string, description: "Day or time."}, {name: video, type: boolean, description: "Add a video link."}]}
  - {name: sequences.enroll, description: "Add a contact to an automated email sequence.", needs: [contact], gives: enrollment, side_effect: true, parameters: [{name: sequence, type: string, description: "Sequence name."}]}
