"""The self-organising map (SOM; Kohonen 1982)."""
