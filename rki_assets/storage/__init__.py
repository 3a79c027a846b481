"""Where and how tables and files are kept: locks, staging, transactions, freshness."""
