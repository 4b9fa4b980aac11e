"""The parts of forms that several rules share."""
