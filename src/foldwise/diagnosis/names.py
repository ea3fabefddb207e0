"""What a log's column name says: whose curve it is, of which metric, and which way is better."""

import re
from dataclasses import dataclass
from typing import Literal

Role = Literal["train", "validation", "test"]


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


ROLES: dict[Role, tuple[str, ...]] = {
    "train": _words("train training trn tr learn 训练"),
    "validation": _words("val valid validation validate eval evaluation dev holdout cv oob 验证"),
    "test": _words("test testing 测试"),
}
# Finest first.
STEPS = _words("globalstep trainerglobalstep step steps iteration iterations iter round 步数 迭代 迭代次数")
EPOCHS = _words("epoch epochs 轮次 轮数")
FALLING = _words(
    "loss losses cost error errors err merror mse rmse mae mape smape msle rmsle l1 l2"
    " entropy ce bce nll nloglik deviance perplexity ppl wer cer brier hinge huber quantile"
    " poisson tweedie gamma divergence kl fid distance 损失 误差 错误"
)
# Scores that end at 1, or at 100 in percent.
BOUNDED = _words(
    "acc accs accuracy accuracies auc auroc aucpr auprc ap f1 f2 fbeta precision pre recall"
    " sensitivity specificity map ndcg mrr r2 iou miou jaccard dice ssim mcc kappa correlation"
    " pearson spearman spearmanr match top1 top5 bleu rouge rouge1 rouge2 准确 精确 召回 查准 查全 正确"
)
RISING = (*BOUNDED, *_words("score scores reward psnr likelihood elbo similarity 得分"))
NOT_METRICS = _words(
    "lr rate time timestamp runtime second seconds duration elapsed samples tokens norm flos"
    " memory mem size std stdv fold seed batches 学习率 时间 耗时"
)
FILLER = _words("epoch step mean avg metrics history curve set value 集")
_CHINESE = [
    word
    for words in (*ROLES.values(), STEPS, EPOCHS, FALLING, RISING, NOT_METRICS, FILLER)
    for word in words
    if not word.isascii()
]
_WORD = re.compile(
    "|".join([*sorted(_CHINESE, key=len, reverse=True), r"[A-Z]?[a-z]+\d*|[A-Z]+(?![a-z])\d*|\d+|\w"])
)
_JOINED = re.compile(r"(train|valid|val|test)(loss|acc|accuracy|error)")


@dataclass(frozen=True)
class Name:
    text: str
    words: tuple[str, ...]
    role: Role | None
    # As in `validation_0`, which does not say whether those rows were trained on.
    set_number: int | None
    metric: tuple[str, ...]

    @classmethod
    def of(cls, text: str) -> "Name":
        words: list[str] = []
        for word in _WORD.findall(text.replace("_", " ")):
            joined = _JOINED.fullmatch(word.lower())
            words += joined.groups() if joined else [word.lower()]
        role, at = next(
            ((r, at) for at, word in enumerate(words) for r in ROLES if word in ROLES[r]), (None, -1)
        )
        is_numbered = role is not None and "".join(words[at + 1 : at + 2]).isdecimal()
        rest = words if role is None else words[:at] + words[at + 1 + is_numbered :]
        metric = tuple(word for word in rest if word not in FILLER)
        return cls(text, tuple(words), role, int(words[at + 1][:9]) if is_numbered else None, metric)

    @property
    def rises(self) -> bool | None:
        """Whether higher is better; None if the name does not tell."""
        is_negated = self.metric[:1] == ("neg",)
        if any(word in FALLING or word.endswith("loss") or "entropy" in word for word in self.metric):
            return is_negated
        if self.metric[:1] == ("negative",):
            return False
        return True if self._mentions(RISING) else None

    @property
    def is_bounded(self) -> bool:
        return self._mentions(BOUNDED)

    @property
    def is_curve(self) -> bool:
        """Whether it may be a loss or a score, unlike a counter, a learning rate or a time."""
        if any(word in ("std", "stdv") for word in self.metric) or self.is_counter:
            return False
        return self.rises is not None or (self.role is not None and not self._mentions(NOT_METRICS))

    @property
    def is_counter(self) -> bool:
        return self.joined in STEPS + EPOCHS

    @property
    def joined(self) -> str:
        return "".join(self.words)

    def _mentions(self, known: tuple[str, ...]) -> bool:
        # The whole metric too: "mAP50" and "mIoU" fall apart into several words.
        spellings = (*self.metric, "".join(self.metric[:2]))
        return any(word in known or word.rstrip("0123456789") in known for word in spellings)
