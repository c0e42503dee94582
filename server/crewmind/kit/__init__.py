"""What every other package uses and none owns: errors, limits, checks of input, pages and ids."""
