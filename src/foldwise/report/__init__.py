"""A result as terminal text, HTML and Markdown. A view builds one Document, and each renderer shows it."""
