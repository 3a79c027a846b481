"""From a file as people have it to weekly curves. What is not plain is asked, and not guessed."""
