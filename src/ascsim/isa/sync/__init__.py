"""Instructions that order pipes and cores."""
