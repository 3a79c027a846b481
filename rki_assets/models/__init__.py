"""Nowcasts and their scores, for any table of versions."""
