"""The run folder: its files, their formats, and the migrations from earlier formats."""
