"""`report.html`: one offline page drawn from the gold tables."""
