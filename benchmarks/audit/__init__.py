"""The audit of claims: is what foldwise says true, wherever two features meet? See docs/audit.md."""
