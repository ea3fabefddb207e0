"""What the report says of the chosen model: its rivals, curves, important columns and mistakes."""
