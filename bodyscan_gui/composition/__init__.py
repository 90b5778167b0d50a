"""Body composition from tape measures."""
