"""`gaitgate bench`: the daemon and its alternatives, side by side. See docs/performance.md."""
