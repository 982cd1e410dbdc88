"""The C++ front end: compiler driver, dialect rewrite, headers and the ACL runtime."""
