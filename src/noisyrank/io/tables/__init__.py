"""From a CSV file, a workbook, JSON Lines or a DataFrame to one table of text."""
