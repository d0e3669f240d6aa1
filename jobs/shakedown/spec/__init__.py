"""The files that users write, and the site file: their models, and how they are read and checked."""
