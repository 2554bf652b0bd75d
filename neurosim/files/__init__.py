"""Reading users' files.

A file passes through three steps:

1. `source` reads its bytes, and unpacks them if they are gzipped.
2. A module in `formats` turns the bytes into one of three contents: an `Array`, a list of
   `Entries`, or a `Sheet` of cells. The package `tables` finds the data in a sheet.
3. `cities`, `costs`, `graphs`, `qubos` or `patterns` turns the content into what the user wants.

A new format needs one module in `formats` and one row in the list in `loading`.
"""
