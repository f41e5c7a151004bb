"""What is true of several scenes together: each vehicle once, and counts by zone."""
