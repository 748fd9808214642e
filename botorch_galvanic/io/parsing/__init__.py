"""From the bytes of a file to a `Table`: separators, the header, and the rows that are data."""
