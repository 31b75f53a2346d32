"""The page's Recipe view: the form, its previews, and the job that generates."""
