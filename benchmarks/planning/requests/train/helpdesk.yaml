format_version: 1
domain: helpdesk
tools:
  - {name: search_tickets, description: "Full-text search over support tickets.", gives: ticket, parameters: [{name: query, type: string, description: "Words in the subject or body."}]}
  - {name: get_ticket_by_number, description: "Fetch one ticket by its number.", gives: ticket, parameters: [{name: number, type: integer, description: "Ticket number."}]}
  - {name: list_sla_breaches, description: "List tickets that have missed their service-level target.", gives: ticket}
  - {name: list_unassigned_tickets, description: "List open tickets with no assignee.", gives: ticket}
  - {name: search_agents, description: "Look up support agents by name.", gives: agent, parameters: [{name: agent_name, type: string, description: "Name of the agent."}]}
  - {name: list_online_agents, description: "List agents who are signed in and available.", gives: agent}
  - {name: get_requester, description: "Get the customer who opened a ticket.", needs: [ticket], gives: customer}
  - {name: get_organization, description: "Get the company that a customer belongs to.", needs: [customer], gives: organization}
  - {name: get_support_contract, description: "Get an organization's support tier and expiry date.", needs: [organization], gives: contract}
  - {name: get_conversation, description: "Return all messages on a ticket.", needs: [ticket], gives: conversation}
  - {name: list_attachments, description: "List files attached in a conversation.", needs: [conversation], gives: attachment}
  - {name: get_csat, description: "Get the satisfaction rating left on a ticket.", needs: [ticket], gives: rating}
  - {name: get_agent_metrics, description: "Response times and solved counts of an agent.", needs: [agent], gives: agent_metrics, parameters: [{name: days, type: integer, description: "Days to look back."}]}
  - {name: search_macros, description: "Find canned responses by title.", gives: macro, parameters: [{name: macro_title, type: string, description: "Title to match."}]}
  - {name: search_articles, description: "Search the help center.", gives: article, parameters: [{name: topic, type: string, description: "Subject of the article."}]}
  - {name: create_ticket, description: "Open a new ticket.", gives: new_ticket, side_effect: true, parameters: [{name: subject, type: string, description: "Subject line."}]}
  - {name: assign_ticket, description: "Assign a ticket to an agent.", needs: [ticket, agent], gives: assignment, side_effect: true}
  - {name: add_public_reply, description: "Post a reply that the customer receives.", needs: [ticket], gives: comment, side_effect: true, parameters: [{name: body, type: string, description: "Text to post."}]}
  - {name: add_internal_note, description: "Post a note that only staff can see.", needs: [ticket], gives: comment, side_effect: true, parameters: [{name: body, type: string, description: "Text to post."}]}
  - {name: set_priority, description: "Change a ticket's priority.", needs: [ticket], gives: priority_change, side_effect: true, parameters: [{name: priority, type: string, description: "low, normal, high or urgent."}]}
  - {name: apply_macro, description: "Apply a canned response to a ticket.", needs: [ticket, macro], gives: macro_run, side_effect: true}
  - {name: close_ticket, description: "Mark a ticket as solved.", needs: [ticket], gives: closure, side_effect: true}
