"""The `published/` folder: what people open, built aside and swapped in whole."""
