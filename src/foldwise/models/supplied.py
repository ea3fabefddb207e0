"""An estimator that the user supplied. It cannot become plain numbers, so it is stored through skops."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from foldwise.messages import InputError


@dataclass(frozen=True)
class Supplied:
    """Holds `estimator` while in use, and `dump` while stored."""

    kind: ClassVar[str] = "supplied"
    n_classes: int
    estimator: Any = None
    dump: bytes = b""

    def outputs(self, X: Any) -> np.ndarray:
        if not self.n_classes:
            return np.asarray(self.estimator.predict(X), dtype=float).reshape(len(X), 1)
        if hasattr(self.estimator, "predict_proba"):
            return np.asarray(self.estimator.predict_proba(X), dtype=float)
        return np.eye(self.n_classes)[np.asarray(self.estimator.predict(X), dtype=int)]

    def packed(self) -> Self:
        from skops import io

        try:
            return replace(self, estimator=None, dump=io.dumps(self.estimator))
        except (TypeError, ValueError, AttributeError) as error:
            raise InputError("select.cannot-store-own", reason=str(error)) from error

    def types_to_trust(self) -> list[str]:
        from skops import io

        return io.get_untrusted_types(data=self.dump)

    def unpacked(self) -> Self:
        """Runs code that the stored folder names."""
        from skops import io

        try:
            return replace(self, estimator=io.loads(self.dump, trusted=self.types_to_trust()), dump=b"")
        except (ImportError, AttributeError, TypeError, ValueError, KeyError) as error:
            raise InputError("predict.cannot-open-own", reason=str(error)) from error
