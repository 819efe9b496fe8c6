"""Step 5: put the pages and downloads in the site's folder."""
