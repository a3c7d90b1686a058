format_version: 1
tasks:
  - id: close-all
    request: Close every ticket that is open.
    steps:
      - {tool: list_tickets, gives: found, pages: {after: next}}
      - tool: close_ticket
        gives: closed
        for_each: found.tickets
        when: {value: found.tickets.*.status, equals: open}
        inputs: {ticket_id: found.tickets.*.id}
        validate: true
  - id: note-then-ask
    turns:
      - request: Note on ticket 1 that a roller is on order.
        steps:
          - {tool: add_note, gives: note, arguments: {ticket_id: 1, text: A roller is on order.}}
      - request: What is the title of ticket 2?
        steps:
          - {tool: get_ticket, gives: ticket, arguments: {ticket_id: 2}}
    answer: ticket.title
  - id: any-note
    request: Leave a note on the ticket about the laptop.
    check: tools.py:has_a_note
