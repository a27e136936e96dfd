"""The C99 export, in floating and in fixed point."""
