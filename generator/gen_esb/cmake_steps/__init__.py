"""The steps of a CMake build that take more than CMake's language is fit for. They are not commands for users."""
