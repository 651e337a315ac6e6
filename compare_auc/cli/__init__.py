"""The `compare-auc` command, which turns files and flags into calls of the library.

To keep `--help` fast, `program`, `flags` and the modules of commands import the rest of the package lazily.
"""

from compare_auc.cli import commands, diagnostic_commands, report_command, risk_commands
from compare_auc.cli.program import main

__all__ = ["commands", "diagnostic_commands", "main", "report_command", "risk_commands"]
