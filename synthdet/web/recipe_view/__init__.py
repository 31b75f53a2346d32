"""The page's Recipe view: the draft, its previews, and the job that generates."""
