"""`report.html`: one offline page drawn from the public tables."""
