"""What a node has. Facts come from sysfs and from the libraries themselves wherever they can."""
