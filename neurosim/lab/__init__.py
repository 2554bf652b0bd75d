"""The lab, a live web page for teaching.

Only `server`, `components` and the modules of the tabs use Panel. The others hold the logic.
"""
