# Each part is an object library of its own.
