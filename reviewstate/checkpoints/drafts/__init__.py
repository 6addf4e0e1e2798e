"""Draft modules: isolated copies to work in, and the person's approval of them."""
