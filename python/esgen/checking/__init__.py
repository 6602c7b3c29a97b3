"""Lists all that is wrong or doubtful in a graph, and where on a chip its nodes will run."""

from esgen.checking.placement import NodePlacement, Verdict
from esgen.checking.problems import Problem, Severity
from esgen.checking.report import Report, check_graph, report_on

__all__ = ["NodePlacement", "Problem", "Report", "Severity", "Verdict", "check_graph", "report_on"]
