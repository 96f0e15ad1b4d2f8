"""Reading and writing files, with errors that point into them."""
