"""What `rotorwatch diagnose` finds in recordings, and how it is shown."""
