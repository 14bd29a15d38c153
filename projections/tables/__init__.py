"""The projectors that write tables in `views.db`, each with the functions that read them."""
