"""The caption page, its HTTP and WebSocket interface, and Wyoming."""
