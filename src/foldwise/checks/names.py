"""What a column's name suggests. A name only adds to the evidence of the values."""

import re


class Hint:
    def __init__(self, words: str, chinese: str) -> None:
        self.words = frozenset(words.split())
        self.chinese = tuple(chinese.split())

    def within(self, name: str) -> bool:
        return not self.words.isdisjoint(_words(name)) or any(word in name for word in self.chinese)

    def ends(self, name: str) -> bool:
        """`customer_id` is an id, but `number_of_visits` is not a number."""
        return not self.words.isdisjoint(_words(name)[-1:]) or name.rstrip().endswith(self.chinese)

    def is_all_of(self, name: str) -> bool:
        return "".join(_words(name)) in self.words or name.strip() in self.chinese


def is_label(name: str) -> bool:
    """Whether a column so named tells which person, place or thing a row is of."""
    return KEY.ends(name) or ENTITY.ends(name) or (ENTITY.within(name) and MAYBE_KEY.ends(name))


def _words(name: str) -> list[str]:
    """`patientID`, `Patient id` and `patient_id` have the same words."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#", name)]


# These name a label, whatever its values are.
KEY = Hint(
    "id uid uuid guid pid key # rownames rowid userid customerid patientid subjectid",
    "编号 序号 编码 学号 工号 单号 账号 帐号 卡号 证号 流水号 标识",
)
# These may, or may name a quantity: a price index, a number of rooms.
MAYBE_KEY = Hint("no nr num number index idx row code serial record obs case unnamed", "号 代码 索引")
ENTITY = Hint(
    "subject subj patient participant person individual user customer client student speaker player animal "
    "household family school site hospital clinic store shop firm company device machine batch session "
    "cluster group",
    "受试者 被试 患者 病人 用户 客户 学生 家庭 学校 医院 门店 公司 设备 批次 站点",
)
MOMENT = Hint("date datetime timestamp year yr", "日期 时刻 时间戳 年份 年月 年度 年")
CALENDAR = Hint(
    "date datetime timestamp time year yr quarter month mnth week day hour hr minute period t",
    "日期 时间 时刻 年 季度 月 周 天 小时",
)
QUANTITY = Hint(
    "x age dose size length width height weight depth distance area speed temp temperature price cost "
    "amount count rank score level hours days weeks months years seconds minutes",
    "龄 量 度 长 宽 高 重 距离 面积 价 额 数 排名 分",
)
