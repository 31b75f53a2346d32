"""Reading datasets as Annotations, and writing Annotations as each trainer wants them."""
