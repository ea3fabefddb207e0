"""The verdicts, which a training history and a chosen model share."""

from typing import Literal

Verdict = Literal["overfit", "underfit", "good", "diverged", "unknown"]

# A loss is clearly worse than another when it is this share above it, and the excess passes the noise.
CLEARLY_WORSE = 0.05
# A loss is still falling when its last stretch gained this share, and the gain passes the noise.
STILL_FALLING = 0.02
STANDARD_ERRORS = 1.96
