"""The fits in format_1/, and what release 0.1.0 predicted from each.

They stand for the fits that users have saved, so never write one again. To add a case,
run this file with release 0.1.0 installed.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import bayeslab as bl

FOLDER = Path(__file__).parent / "format_1"
ROW = np.arange(24)
TABLE = pd.DataFrame(
    {
        "y": ROW * 7 % 5 // 3,
        "n": ROW % 3 + 1,
        "x": np.sin(ROW).round(2),
        "body mass ": 20 + ROW * 5 % 13,
        "dose": np.float32([0.1, 0.2, 0.3])[ROW % 3],
        "income": (ROW * 11 % 24 + 1) * 200_000,
        "k": (ROW % 4).astype("int8"),
        "flag": ROW % 5 < 2,
        "city": np.resize(["Zu\u0308rich", " Bern", "Genf ", " Bern"], 24),
        "g": pd.Categorical(np.resize(list("abcba"), 24), list("zcab")),
        "pain": pd.Categorical.from_codes(ROW // 2 % 3 * 2, list("nslmv"), True),
        "when": pd.Timestamp("2020-03-01", tz="Asia/Tokyo") + ROW * pd.Timedelta("31h"),
        "stay": pd.to_timedelta(ROW % 7, unit="D"),
    },
    ROW[::-1] + 100,
)
NEW = TABLE.iloc[[7, 2, 18, 9]]
CASES = {
    "dot": ("y ~ . - pain - income", {"trials": "n"}),
    "single_precision": ("y ~ I(dose > 0.2):x + C(dose)", {}),
    "wrapped_cube": ("y ~ C(income > 900000) + I(income**3) + k.astype(str)", {}),
    "booleans": ("y ~ 0 + flag + flag:x + I(k > 1):n", {}),
    "exp10": ("y ~ exp10(x) + exp2(x) + np.log1p(k)", {}),
    "earlier_rows": ("y ~ I(x.cumsum()) + I(x.rolling(2, 1).mean())", {}),
    "row_numbers": ("y ~ np.arange(len(x)) + I(x / np.nanmax(x))", {}),
    "lambdas": (
        "y ~ x.apply(lambda x: x**2 if 0 < x < 0.9 else 0) + n.apply(np.log)"
        ' + city.map(lambda x: x in ["Genf ", "Bern"]) + np.array([x % 2 for x in k])',
        {},
    ),
    "scales": ('y ~ I(pain >= "l") + I(g.cat.codes) + I(city == "Genf ")', {}),
    "transforms": (
        "y ~ bs(x, df=4) + poly(n, 2) + scale(`body mass `) + center(when):stay",
        {"exposure": "n"},
    ),
    "contrasts": (
        'y ~ C(g, contr.treatment("b")) + C(k, Sum) + C(pain, contr.poly)',
        {"r": 2, "prior_sd": 1},
    ),
    "recodings": (
        'I(k >= 2) ~ I(city.str.strip().replace("Genf", "Bern")) + C(n // 2)'
        " + I(1 * (x > 0) + flag) + np.where(x > 0, x, 0) + I(abs(x).clip(0, 0.5))",
        {},
    ),
}


def answers(fit):
    """One number for each row from each function that reads a fit's formula."""
    results = {
        "fitted": bl.predict(fit),
        "new": bl.predict(fit, NEW),
        "linear": bl.predict(fit, NEW, kind="linear"),
        "log_likelihood": bl.with_log_likelihood(fit).log_likelihood["y"],
    }
    return {name: array.values[0, -1].tolist() for name, array in results.items()}


if __name__ == "__main__":
    for name, (formula, options) in CASES.items():
        if not (path := FOLDER / f"{name}.nc").exists():
            is_count = {"exposure", "r"} & set(options)
            fitter = bl.fit_negative_binomial if is_count else bl.fit_logistic
            fit = fitter(formula, TABLE, draws=4, chains=2, seed=1, **options)
            assert fit.attrs["bayeslab_format"] == 1
            fit.to_netcdf(path)
            path.with_suffix(".json").write_text(json.dumps(answers(fit)) + "\n")
