"""Decision certificates: their form, their parser and their scores."""
