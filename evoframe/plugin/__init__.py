"""The plugin interface: problems, hooks, results, and the discovery of installed plugins."""
