"""The one reader of tables, whether they come from text, a workbook or a DataFrame.

`text` and `frames` make a `Sheet` of cells. `margins` and `totals` remove what lies around the
table, and `labels` separates its header and names from its data. `squares`, `pairs` and `pixels`
read that data as a square matrix, a list of pairs, or patterns.
"""
