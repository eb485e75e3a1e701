"""The page: Flask blueprints, templates and plain ES modules. Every screen is drawn on the server."""
