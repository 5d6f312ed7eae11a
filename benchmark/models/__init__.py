from benchmark.models.datasets import Announcement, AuditEntry, Dataset, Datasets, Visibility, title_from
from benchmark.models.phases import Feedback, Phase
from benchmark.models.protocols import Overlap, Protocol, Protocols, ReportedResult
from benchmark.models.suites import Suite, SuiteColumn
from benchmark.models.truths import ImportRecord, TruthVersion

__all__ = [
    "Announcement",
    "AuditEntry",
    "Dataset",
    "Datasets",
    "Feedback",
    "ImportRecord",
    "Overlap",
    "Phase",
    "Protocol",
    "Protocols",
    "ReportedResult",
    "Suite",
    "SuiteColumn",
    "TruthVersion",
    "Visibility",
    "title_from",
]
