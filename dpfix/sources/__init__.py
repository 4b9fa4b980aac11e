"""Finding files, reading scripts and notebooks, and writing them back in their own form."""
