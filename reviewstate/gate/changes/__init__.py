"""Finding what an agent changed, apart from what others did."""
