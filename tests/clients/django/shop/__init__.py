"""An app with most kinds of field, index and constraint."""
