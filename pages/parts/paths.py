"""Where the pages are, for the navigation and for links."""

from pathlib import Path

PARTS = Path(__file__).resolve().parent
OVERVIEW = PARTS.parent / "overview.py"
ALARMS = PARTS.parent / "alarms.py"
MACHINE = PARTS.parent / "machine.py"
REPORTS = PARTS.parent / "reports.py"
UPLOAD = PARTS.parent / "upload.py"
MACHINES = PARTS.parent / "machines.py"
LABELS = PARTS.parent / "labels.py"
TRAINING = PARTS.parent / "training.py"
TRANSFER = PARTS.parent / "transfer.py"
ADMIN = PARTS.parent / "admin.py"
ACCOUNT = PARTS.parent / "account.py"
MODELS = PARTS.parent / "models.py"
