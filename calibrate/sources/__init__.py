"""Named data sets, users' files and garak reports, read as items. Internal."""
