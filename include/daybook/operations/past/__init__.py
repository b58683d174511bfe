"""Earlier publications: reading them, comparing with them, going back to one, and letting old ones go."""
