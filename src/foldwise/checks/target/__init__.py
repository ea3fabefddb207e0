"""What the target makes hard to judge: its classes, its tail, and its own past."""
