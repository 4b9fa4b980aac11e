"""`--fix`: observe, rewrite, try the result, and write what passed. Nothing here imports torch."""
