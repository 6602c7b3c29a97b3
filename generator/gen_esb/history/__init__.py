"""The archive of earlier releases, and the C++ overloads that keep calls written for them working."""
