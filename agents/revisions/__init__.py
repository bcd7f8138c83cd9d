"""An agent's revisions: how they are made, run and published."""
