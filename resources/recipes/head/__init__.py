"""The head space: Anny heads fitted to the head measures of ANSUR II."""
