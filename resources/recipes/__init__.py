"""Scripts that rebuild each shipped model. Run them from the checkout: see docs/recipes.md."""
