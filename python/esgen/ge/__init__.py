"""The modules of CANN's `ge` package, on ESGen's classes."""
