"""What is made of a folder of runs: results, tables, figures and the page."""
