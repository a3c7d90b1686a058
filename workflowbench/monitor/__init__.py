"""Training diagnostics: detectors, a watcher for trainers, and a server that follows many runs."""

from workflowbench.monitor.anomalies import Anomaly, Health, MonitorSettings
from workflowbench.monitor.diagnosis import diagnose
from workflowbench.monitor.watcher import Verdict, Watcher

__all__ = ["Anomaly", "Health", "MonitorSettings", "Verdict", "Watcher", "diagnose"]
