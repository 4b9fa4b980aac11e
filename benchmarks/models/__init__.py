"""Real models that replicate, before and after `dpfix apply`. This part needs torch."""
