"""What is said about records and scans: their differences, gates, the reports' schemas and shared wording. Internal."""
