"""REST for instances, their gates, and the lists of vendors and capabilities."""
