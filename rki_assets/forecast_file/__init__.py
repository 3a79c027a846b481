"""`rki-assets forecast FILE`: reads anyone's file, forecasts it, and words the answer."""
