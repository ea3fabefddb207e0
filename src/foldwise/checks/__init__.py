"""What could make a score untrue: copies, identifiers, leaks, groups, time order, a worn test set.

The counts beside the constants are of the 299 ordinary tables of `benchmarks.checks` that are not set aside.
Its `vary` prints the warnings that another value brings or loses.
"""

from foldwise.checks.check import Check
from foldwise.checks.columns.identifiers import find_identifiers
from foldwise.checks.rows.copies import find_copies
from foldwise.checks.screening import screen
from foldwise.checks.test_rows import check_reuse, check_test

__all__ = ["Check", "check_reuse", "check_test", "find_copies", "find_identifiers", "screen"]
