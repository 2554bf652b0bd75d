"""One module for each format. `neurosim.files.loading` lists them.

Each module has two functions. `recognises(source)` says whether a file is in the format.
`read(source, options)` gives its content, or raises a `ValueError` that says what is wrong.
"""
