"""The lab, a live web page for teaching.

`recall`, `walk`, `drawings`, `uploads`, `words` and `latest` hold its logic, and do not use Panel.
"""
