"""What runs on the cluster. Standard library only, Python 3.9 and later; shipped as one zip file."""
