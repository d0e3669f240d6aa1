"""The results exporter, which serves the progress and results of campaigns to Prometheus."""
