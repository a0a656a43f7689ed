REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["tenants.authentication.ActorAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_PARSER_CLASSES": [],
    "DEFAULT_RENDERER_CLASSES": ["tenants.api.documents.JsonRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "tenants.api.documents.AlwaysJson",
    "DEFAULT_THROTTLE_CLASSES": ["tenants.api.throttling.PerActor"],
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "tenants.api.problems.exception_handler",
}

# DEFAULT_SCHEMA_CLASS stays unset, since every process would import it. config.openapi sets it per view.
SPECTACULAR_SETTINGS = {
    "TITLE": "Trialcore",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "DESCRIPTION": (
        "Evaluate and improve LLM agents. Every route takes a key as a bearer token. Its twin under "
        "/api/v1/tenants/{tenant_id} takes the session of an operator instead, with the same bodies. "
        "The routes for evaluations, schedules and improvements are also MCP tools at /api/v1/mcp."
    ),
    "SERVERS": [{"url": "/api/v1"}],
    "SCHEMA_PATH_PREFIX": "/",
    "POSTPROCESSING_HOOKS": [],
    "APPEND_COMPONENTS": {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
}
