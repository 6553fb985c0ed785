"""The web server, its gateway, middleware, error pages and health checks."""
