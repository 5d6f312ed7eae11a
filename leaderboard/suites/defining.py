from evaluation.suites.defining import metrics_for, save_suite

__all__ = ["metrics_for", "save_suite"]
