"""The gateway, middleware, error pages and health checks."""
