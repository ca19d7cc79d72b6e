"""A file for each subject. It sets `KIND`, and its name is what `-k` selects."""
