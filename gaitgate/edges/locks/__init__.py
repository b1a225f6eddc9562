"""Lock controllers: our commands in their words, and their reports in ours."""
