"""`pytest --remaining` leaves out the tests that passed in the last run, such as after installing more tools."""

import pytest


class Remaining:
    def __init__(self, config):
        self.config = config
        self.passed = set()

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        if self.config.getoption("remaining"):
            done = set(self.config.cache.get("esgen/passed", []))
            self.config.hook.pytest_deselected(items=[item for item in items if item.nodeid in done])
            items[:] = [item for item in items if item.nodeid not in done]

    def pytest_runtest_logreport(self, report):
        if report.when == "call" and report.passed:
            self.passed.add(report.nodeid)

    def pytest_sessionfinish(self):
        if hasattr(self.config, "cache") and not hasattr(self.config, "workerinput"):
            self.config.cache.set("esgen/passed", sorted(self.passed))
