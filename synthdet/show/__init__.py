"""Pictures and pages that show people their data."""
