"""The report: its page, sections, tables and the style of its plots."""
