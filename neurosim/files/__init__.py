"""Reading users' files: one reader of tables, and a short module for each format."""
