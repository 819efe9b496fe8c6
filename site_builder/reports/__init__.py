"""What the standalone pages of a scan and of a comparison say. site_builder/report.py renders them."""
