"""One module for each family of parsers or kernels. An input's first byte selects among the family."""
