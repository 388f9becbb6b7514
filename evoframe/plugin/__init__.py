"""The plugin contract: problems, hooks and results, and finding what is installed."""
