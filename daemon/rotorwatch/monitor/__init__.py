"""One sensor's life: baseline, re-adaptation gates and alarms. No I/O and no clock."""
