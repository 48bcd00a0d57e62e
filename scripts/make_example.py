"""Write the bundled synthetic examples: ``python scripts/make_example.py``."""

import csv

import numpy as np

from surebits import example

ROWS = 3000
BRANCHES = 120
COMMENTS = {
    False: ["happy with the service", "fast and friendly help", "works as it should", "no remarks"],
    True: ["too expensive for me", "slow connection again", "waited too long", "no remarks"],
}


def customers() -> dict[str, np.ndarray]:
    """Churn follows the contract, the tenure, the support calls and the branch."""
    rng = np.random.default_rng(7)
    contract = rng.choice(3, ROWS, p=[0.5, 0.3, 0.2])
    tenure = np.ceil(rng.gamma(2.0, 7.0 + 7.0 * contract)).astype(int)
    internet = rng.choice(3, ROWS, p=[0.45, 0.4, 0.15])
    bill = np.round(rng.normal(np.array([78.0, 52.0, 24.0])[internet], 9.0).clip(5), 2)
    calls = rng.poisson(np.array([2.2, 1.0, 0.5])[internet])
    branch = rng.integers(0, BRANCHES, ROWS)
    odds = (
        -0.6 - 1.1 * contract - 0.025 * tenure + 0.5 * calls + rng.normal(0, 1.0, BRANCHES)[branch]
    )
    churned = rng.random(ROWS) < 1 / (1 + np.exp(-odds))
    unhappy = churned ^ (rng.random(ROWS) < 0.35)
    return {
        "customer_id": np.array([f"C{number:05}" for number in rng.permutation(ROWS)]),
        "contract": np.array(["monthly", "one year", "two years"])[contract],
        "tenure_months": tenure,
        "internet": np.array(["fibre", "cable", "none"])[internet],
        "monthly_bill": np.where(rng.random(ROWS) < 0.06, "", bill.astype(str)),
        "support_calls": calls,
        "branch": np.array([f"B{number:03}" for number in branch]),
        "coupon_code": np.array([f"K{number:03}" for number in rng.integers(0, 700, ROWS)]),
        "shoe_size": np.where(rng.random(ROWS) < 0.1, "", rng.integers(36, 47, ROWS).astype(str)),
        "comment": np.array([rng.choice(COMMENTS[bool(mood)]) for mood in unhappy]),
        example.TARGET: np.where(churned, "yes", "no"),
    }


def bills() -> dict[str, np.ndarray]:
    """Twenty bills for each customer, some of whom are late by habit.

    The amount follows the plan and the usage. It is paid late more often if it is large, falls due
    on a weekend or is not paid automatically. The reminder fee is charged afterwards.
    """
    rng, owner = np.random.default_rng(11), np.arange(ROWS) // 20
    habit, region, plan = rng.normal(0, 1.5, 150), *rng.integers(0, [[4], [3]], (2, 150))
    age, autopay = rng.integers(19, 80, 150), rng.random(ROWS) < 0.4
    days = np.arange(ROWS) % 20 * 30 + rng.integers(0, 28, ROWS)
    usage = np.round(rng.gamma(4.0, 6.0, ROWS), 1)
    amount = np.round(15 + 12 * plan[owner] + 0.9 * usage + rng.normal(0, 4, ROWS), 2)
    odds = -0.9 + habit[owner] + 0.06 * (amount - 48) - 1.6 * autopay + 1.3 * (days % 7 >= 5)
    late = rng.random(ROWS) < 1 / (1 + np.exp(-odds))
    regions = np.array(["North", "East", "South", "West"])[region[owner]]
    return {
        "bill_no": np.arange(1, ROWS + 1),
        "customer": np.array([f"C{number:03}" for number in owner]),
        "region": np.where(rng.random(ROWS) < 0.05, np.strings.lower(regions), regions),
        "age": age[owner],
        "plan": np.array(["basic", "plus", "max"])[plan[owner]],
        "due": np.datetime64("2024-01-01") + days,  # a Monday
        "usage_gb": np.where(rng.random(ROWS) < 0.04, -999, usage),
        "amount": amount,
        "autopay": np.where(autopay, "yes", "no"),
        "reminder_fee": np.where(late, rng.choice(["2.50", "5.00"], ROWS), ""),
        example.TARGETS["bills"]: np.where(late, "yes", "no"),
    }


if __name__ == "__main__":
    for make in (customers, bills):
        table = make()
        with example.path(make.__name__).open("w", encoding="utf-8", newline="") as file:
            rows = [table, *zip(*table.values(), strict=True)]
            csv.writer(file, lineterminator="\n").writerows(rows)
