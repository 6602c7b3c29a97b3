"""The steps of a CMake build that are too complex for CMake's language. They are not commands for users."""
