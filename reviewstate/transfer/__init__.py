"""The `export` and `import` commands, which move history between stores and from other tools."""
