"""CANN's `ge` package, on ESGen's classes. `importer.install` gives these modules their names `ge.*` in one process."""
