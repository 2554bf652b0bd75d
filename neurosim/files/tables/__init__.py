"""The one reader of tables, for patterns and problems, from text, a workbook or a DataFrame.

1. `text` or `frames` makes a `Sheet` of cells.
2. `margins` and `totals` remove what lies around the table.
3. `layouts` decides what the table holds. A table of patterns needs no such decision.
4. `labels` separates the header and the names from the data.
5. `matrices`, `pairs`, `points` or `pixels` reads the data.

Where two readings fit, a step does not choose. Its error names the option for each reading.
"""
