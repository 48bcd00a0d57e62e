"""Write the bundled synthetic example: ``python scripts/make_example.py``."""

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


if __name__ == "__main__":
    table = customers()
    with example.path().open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([table, *zip(*table.values(), strict=True)])
