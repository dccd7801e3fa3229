"""One module for each format. Each turns a `Report` into text, and knows nothing of how it was made."""
