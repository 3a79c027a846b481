"""Raw: each day's file as the source served it, and a log of every attempt."""
