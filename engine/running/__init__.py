"""Plans a study and runs it: each trial once, whatever interrupts it."""
