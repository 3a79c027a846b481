"""Bronze: a day's file as typed Parquet, and the rules that judge it."""
