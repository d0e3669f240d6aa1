"""Charts as SVG. Each holds its own title, legend and styles, so that it stands alone once saved."""
