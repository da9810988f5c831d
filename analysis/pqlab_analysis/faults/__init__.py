"""The result of a campaign of injected faults, and its report."""
