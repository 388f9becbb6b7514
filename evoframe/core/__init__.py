"""What every layer shares: errors, options, populations, and the contract of an encoding."""
