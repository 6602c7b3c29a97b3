"""Tools for a user's project: `esgen new` and `esgen cross`."""
