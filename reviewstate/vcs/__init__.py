"""Everything that runs git, with snapshots of a workspace and the diff between two of them."""
