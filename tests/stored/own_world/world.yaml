format_version: 1
name: help desk
tools: tools.py
files: fixture/
state: [tickets.db]
ignore: [created_at, notes.text]
read_only: [get_ticket]
idempotent: [close_ticket]
shown_by: {close_ticket: get_ticket, add_note: get_ticket}
tasks: tasks.yaml
