"""An MCP server made with the official SDK."""

from contextlib import contextmanager

from tests.support.asgi_server import served


@contextmanager
def shop_mcp():
    """Gives the server, to which a test can add tools, and its URL."""
    from mcp.server.mcpserver import Context, MCPServer
    from mcp.server.mcpserver.exceptions import ToolError

    shop = MCPServer("shop")

    @shop.tool(name="orders.status")
    def order_status(order: int) -> str:
        """Tells where an order is."""
        if order != 7:
            raise ToolError(f"There is no order {order}")
        return "Order 7 has shipped"

    @shop.tool()
    def whoami(ctx: Context) -> str:
        """Repeats the caller's credentials."""
        return f"You are {ctx.request_context.request.headers.get('authorization')}"

    with served(shop.streamable_http_app()) as origin:
        yield shop, f"{origin}/mcp"
