"""The running service: joins the edges to the core."""
