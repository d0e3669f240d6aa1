"""What `findings` and `history` say, as series for the dashboards. The results exporter runs it and serves them."""
