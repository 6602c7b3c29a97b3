// Some tests of passes include CANN's portability header, and use nothing of it.
