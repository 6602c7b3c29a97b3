"""As much of C++ as reading prototypes takes: its text, its preprocessor and its constant expressions."""
