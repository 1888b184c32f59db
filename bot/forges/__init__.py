"""All that depends on the forge. Each forge is one folder, and one line in `registry`."""
