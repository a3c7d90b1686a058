"""Finding tools by meaning and by spelling."""
