"""Translation between the outside world and the core. Edges decide nothing."""
