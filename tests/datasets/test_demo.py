from sklearn.metrics import roc_auc_score

from compare_auc.datasets import load_demo


def test_the_demo_is_a_complete_imbalanced_table_of_later_months():
    demo = load_demo()
    assert list(demo) == ["id", "date", "origin", "carrier", "late", "schedule", "logistic", "boosted"]
    assert demo["id"].is_unique
    assert demo.notna().all(axis=None)
    assert 0.05 < demo["late"].mean() < 0.10
    assert (demo["date"].min(), demo["date"].max()) == ("2013-10-01", "2013-12-31")


def test_the_schedule_is_the_weak_model():
    demo = load_demo()
    auc = {name: roc_auc_score(demo["late"], demo[name]) for name in ["schedule", "logistic", "boosted"]}
    assert 0.5 < auc["schedule"] < min(auc["logistic"], auc["boosted"])
