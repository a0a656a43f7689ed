from django.urls import path

from config.mcp.api import McpApi

public = [path("api/v1/mcp", McpApi.as_view({"post": "create"}), name="mcp")]
