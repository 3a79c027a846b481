"""Bronze: each readable version as typed Parquet, under the source's column names."""
