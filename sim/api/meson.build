# The library and what is installed with it.
