"""`auto`: the public functions in turn, from a folder of pictures to a detector."""
