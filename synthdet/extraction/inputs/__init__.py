"""What a folder of photos holds: photos, mask files and atlases."""
