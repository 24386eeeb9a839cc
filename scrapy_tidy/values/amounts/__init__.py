"""The parsers of numbers, prices, quantities and ratings, and their tokens, numerals and word lists."""
