"""Count the published values that we reproduce, into results/agreement.csv.

The values and their data are other people's, so they are read from ../shared/reference. Without that
folder, the stored counts stay as they are.
"""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCES = {
    "sas": "SAS: DeLong's ovarian cancer data",
    "wieand": "SAS: Wieand's pancreatic cancer data",
    "stata": "Stata: roctab",
    "hm82": "Hanley and McNeil (1982)",
    "hm83": "Hanley and McNeil (1983), Table I",
    "asah": "pROC: AUCs, partial areas, paired and unpaired tests",
    "nap": "SingleCaseES: Newcombe's interval",
    "mra": "Obuchowski (1997): clustered data",
    "obuchowski1997": "Obuchowski (1997): clustered data",
    "cvauc_admissions": "cvAUC: cross-validated AUC",
    "handtill": "HandTill2001: several classes",
    "pass": "PASS: power and sample size",
}

if __name__ == "__main__":
    sys.path.insert(0, str(ROOT))
    from tests.published import check_cases

    folder = ROOT.parent / "shared" / "reference"
    if folder.is_dir():
        cases = check_cases(folder)
        source = cases["id"].str.partition(".")[0].replace(SOURCES).rename("source")
        counts = cases.groupby(source, sort=False)["agrees"].agg(cases="size", reproduced="sum")
        print(counts.to_string())
        counts.to_csv(ROOT / "benchmarks" / "results" / "agreement.csv")
    else:
        print(f"{folder} is absent, so the stored counts stay.")
